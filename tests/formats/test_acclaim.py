import re
from pathlib import Path

import numpy as np
import pytest

from mocapstyle.errors import FormatError
from mocapstyle.formats import companions, read_takes
from mocapstyle.formats.take import every_frame

ASF = """# made for a test
:version 1.10
:units
  length 0.45
  angle deg
:documentation
  name and axis mean nothing here
:root
  order TX TY TZ RX RY RZ
  axis XYZ
  position 0 0 0
  orientation 0 0 0
:bonedata
  begin
    id 1
    name collar
    direction 0 1 0
    length 2.5
    axis 0 0 0 XYZ
  end
  begin
    id 2
    name arm
    direction 1 0 0
    length 1
    axis 0 0 90 XYZ
    dof rx rz
    limits (-160.0 20.0)
           (-70.0 70.0)
  end
:hierarchy
  begin
    root collar
    collar arm
  end
"""
AMC = """#!OML:ASF somewhere.asf
:FULLY-SPECIFIED
:DEGREES
1
root 1.5 2 3 0 0 0
arm 0 0
2
root 0 0 0 90 90 0
arm 0 0
3
root 0 0 0 0 0 0
arm 90 0
"""
# The arm's tip, worked out by hand. The root turns about X and then about Y, and the arm's own X is the world's Y.
TIPS = np.array([[2.5, 4.5, 3], [2.5, 0, -1], [0, 2.5, -1]])


def read(amc=AMC, asf=ASF, names=("02_01.amc", "02.asf")):
    for name, text in zip(names, (amc, asf), strict=True):
        Path(name).write_bytes(text.encode())
    (take,) = read_takes(Path(names[0]), every_frame)
    return take


ORDINARY = {
    "as it is": str,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte order mark": lambda text: "\ufeff" + text,
    "tabs and blank lines": lambda text: text.replace(" ", " \t").replace("\n", "\n\n"),
    "upper case": str.upper,
    "no final newline": str.rstrip,
    "decimal commas": lambda text: text.replace(".", ","),
    "radians": lambda text: text.replace("90", "1.5707963").replace("deg", "rad").replace("DEGREES", "RADIANS"),
}


@pytest.mark.parametrize("change", ORDINARY)
def test_bones_turn_about_their_own_axes_in_order(change):
    take = read(ORDINARY[change](AMC), ORDINARY[change](ASF))
    assert take.positions()[:, -1] == pytest.approx(TIPS, abs=1e-5)
    assert (take.name, take.fps, take.frames, take.up) == ("", 120, 3, None)
    assert len(take.notes) == 1


def test_the_frame_rate_is_assumed_with_a_note_unless_the_file_gives_it():
    assert "120 fps is assumed" in read().notes[0]
    take = read(":SAMPLES-PER-SECOND 60\n" + AMC)
    assert (take.fps, take.notes) == (60, ())


@pytest.mark.parametrize(
    "names",
    [
        ("02_01.amc", "02.asf"),
        ("HDM_bd_01-01_120.amc", "HDM_bd.ASF"),
        ("walk.amc", "walk.asf"),
        ("ada1.amc", "ada.asf"),
    ],
)
def test_the_skeleton_is_the_one_whose_name_starts_the_motions(names):
    for other in ("0.asf", "HDM.asf", "w.asf", "zed.asf"):
        Path(other).write_text("another subject's")
    assert read(names=names).frames == 3
    assert [path.name.lower() for path in companions(Path(names[0]))] == [names[1].lower()]


def test_a_skeleton_of_another_name_serves_only_if_it_is_alone():
    assert "read with ada.asf, the only skeleton" in read(names=("walk.amc", "ada.asf")).notes[0]
    with pytest.raises(FormatError, match=r"none of the ASF files .* walk\.asf"):
        read(names=("walk.amc", "ben.asf"))
    with pytest.raises(FormatError, match="no ASF file beside it"):
        Path("alone").mkdir()
        read(names=("alone/walk.amc", "ben.asf"))


@pytest.mark.parametrize("second", ["2\nroot nan 0 0 0 0 0\narm nan 0\n", "2\n", ""])
def test_a_frame_that_is_unknown_or_missing_is_bridged(second):
    take = read(re.sub(r"(?s)\n2\n.*?\n3\n", f"\n{second}3\n", AMC))
    assert take.positions()[1, -1] == pytest.approx([0.75 + 0.5**0.5, 3.5, 1.5 - 0.5**0.5], abs=1e-5)


@pytest.mark.parametrize(
    ("amc", "note"),
    [
        (AMC.replace("\n3\n", "\n9\n"), "6 of its 9 frames are missing"),
        (AMC.replace("arm 0 0\n3", "3"), "some frames lack 'arm'"),
        (re.sub(r"arm .*\n", "", AMC), "it has no values for 'arm'"),
    ],
)
def test_a_gap_gets_a_note(amc, note):
    assert read(amc).notes[0].startswith(note)


def test_a_cut_off_last_line_is_left_out():
    assert "line 12: 'arm' has 1 values" in read(AMC[:-3]).notes[0]


@pytest.mark.parametrize(
    ("amc", "asf", "reason"),
    [
        ("", ASF, "no frames"),
        (AMC.replace("arm 0 0", "leg 0 0"), ASF, "line 6: 'leg' is not a bone of the skeleton"),
        (AMC.replace("arm 0 0", "arm 0 0 0"), ASF, "line 6: 'arm' has 3 values, but the skeleton gives it 2"),
        (AMC.replace("1.5", "far"), ASF, "line 5: a value of 'root' is not a number"),
        (AMC + AMC, ASF, "line 16: frame 1 follows frame 3"),
        (AMC.replace("\n2\n", "\n"), ASF, "line 7: 'root' comes twice in one frame"),
        (AMC.replace("\n3\n", "\n999999999\n"), ASF, "longer than the limit"),
        (AMC.encode("utf-16-le").decode(), ASF, "UTF-16"),
        (AMC, "", r"02\.asf cannot be read: it has no bones"),
        (AMC, ASF.partition(":hierarchy")[0], "gives 'collar' no parent"),
        (AMC, ASF.replace("2.5", "long"), "line 18: length is 'long'"),
        (AMC, ASF.replace("90 XYZ", "90 XXZ"), "'XXZ' is not an order"),
        (AMC, ASF.replace("root collar", "arm collar"), "form a loop"),
        (AMC, ASF + "#" * 3_000_000, "larger than the limit"),
    ],
    ids=lambda value: value if 0 < len(value) < 60 else "",
)
def test_refusals_name_their_cause(amc, asf, reason):
    with pytest.raises(FormatError, match=reason):
        read(amc, asf)
