import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocapstyle.demo.generate import RIGS, make_take
from mocapstyle.errors import FormatError
from mocapstyle.formats import limits, read_takes
from mocapstyle.formats import text as text_module
from mocapstyle.formats.bvh.take import BvhSkeleton, BvhTake
from mocapstyle.formats.bvh.write import take_to_text
from mocapstyle.formats.take import every_frame
from mocapstyle.rig.characters import frames_to_resample
from tests.takes import parse, reordered, save, with_position_channels

TINY = """HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Arm
  {
    OFFSET 0 2.5 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.04
1.5 2 3 0 0 0 0 0 0
0 0 0 90 90 0 0 0 0
0 -0.25 0 0 0 0 90 0 90
"""
TIPS = [[2.5, 4.5, 3], [0, 1, 2.5], [0, 2.25, 1]]  # the End Site, worked out by hand


def tips(text):
    return parse(text).positions()[:, -1]


def test_rotations_compose_in_each_joints_own_order():
    assert tips(TINY) == pytest.approx(np.array(TIPS), abs=1e-5)
    assert parse(TINY).fps == 25


@given(st.lists(st.floats(-1e5, 1e5, width=32), min_size=3, max_size=3), st.permutations([3, 4, 5]))
def test_posing_agrees_with_scipy_at_any_angle_and_in_any_order(angles, codes):
    skeleton = BvhSkeleton(("root", ""), (-1, 0), np.array([[0.0, 0, 0], [1, 2, 3]]), (tuple(codes), ()))
    values = np.array([angles], np.float32)
    take = BvhTake(skeleton=skeleton, fps=30, frames=1, values=values, numbers=np.arange(1))
    order = "".join("XYZ"[code - 3] for code in codes)
    expected = Rotation.from_euler(order, values.astype(float), degrees=True).apply([1, 2, 3])
    assert take.positions()[:, 1] == pytest.approx(expected, abs=1e-9)


def test_frames_may_be_asked_for_in_any_order_and_a_missing_one_repeats_the_one_before():
    take = parse(TINY.replace("0 0 0 90 90 0 0 0 0", "damaged"))
    assert take.positions(np.array([2, 1, 0]))[:, -1] == pytest.approx(np.array(TIPS)[[2, 0, 0]], abs=1e-5)


ORDINARY = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "doubled CR": lambda text: text.replace("\n", "\r\r\n"),
    "byte order mark": lambda text: "\ufeff" + text,
    "tabs and runs of spaces": lambda text: text.replace(" ", " \t "),
    "blank lines": lambda text: text.replace("\n", "\n \n"),
    "lower case": str.lower,
    "upper case": str.upper,
    "no final newline": str.rstrip,
    "exponents": lambda text: text.replace("1.5", "15E-1").replace("2.5", "2.5e+00").replace("-0.25", "-.025e1"),
    "many digits": lambda text: text.replace("1.5", "+0001.50000000000000000000000001"),
    "fused numbers": lambda text: text.replace(" -0.25", "-0.25"),
    "decimal commas": lambda text: text.replace(".", ","),
    "commas between values": lambda text: re.sub(r"(?m)^[-\d].*", lambda row: row[0].replace(" ", ","), text),
    "a title and comments": lambda text: (
        "Take 3, root motion\n" + text.replace("  JOINT", "# the arm\n  JOINT") + "# end\n"
    ),
    "braces on the same line": lambda text: re.sub(r"\n\s*\{", " {", text),
    "a named End Site": lambda text: text.replace("End Site", "End Site Arm_end"),
    "no frame count": lambda text: text.replace("Frames: 3\n", ""),
    "scale channels": lambda text: re.sub(r"(?m)^([-\d].*)", r"\1 1 1 1", text).replace(
        "3 Xrotation Yrotation Zrotation", "6 Xrotation Yrotation Zrotation Xscale Yscale Zscale"
    ),
}


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_differences_change_nothing(change):
    text = ORDINARY[change](TINY)
    assert tips(text) == pytest.approx(np.array(TIPS), abs=1e-5)
    assert parse(text).notes == ()


@pytest.mark.parametrize(
    "name", ["mixamorig1:Arm.L", "Bip01 L UpperArm", "legend_end", "End Site holder", "左腕", "a{b}", "MOTION rig"]
)
def test_a_name_is_the_rest_of_its_line(name):
    assert parse(TINY.replace("JOINT Arm", f"JOINT {name}")).skeleton.names == ("Hips", name, "")


@pytest.mark.parametrize("declared", [0, 2, 4, 100_000])
def test_rows_outrank_the_frame_count(declared):
    take = parse(TINY.replace("Frames: 3", f"Frames: {declared}"))
    assert take.frames == 3
    assert take.notes == (f"Frames says {declared}, but the file has 3 rows",)


@pytest.mark.parametrize(
    ("written", "fps"), [("0.00833", 120), (".0333333", 30), ("0.0333667", 29.97), ("0.0167", 60), ("0.033", 30.303)]
)
def test_frame_rate(written, fps):
    assert parse(TINY.replace("0.04", written)).fps == pytest.approx(fps, abs=1e-3)


@pytest.mark.parametrize(
    "row",
    [
        "0 0 0 90",
        "0 0 0 1e33 0 0 0 0 0",
        "0 0 0 none 0 0 0 0 0",
        "0 0 0 1.2.3 0 0 0 0 0",
        "0 " * 10,
    ],
)
def test_a_damaged_row_costs_only_itself(row):
    take = parse(TINY.replace("0 0 0 90 90 0 0 0 0", row))
    assert (take.frames, take.numbers.tolist()) == (3, [0, 2])
    assert take.notes[0].startswith("line 20:")


@pytest.mark.parametrize("word", ["nan", "NaN", "-nan(ind)", "1.#QNAN", "-1.#IND00", "inf"])
def test_values_that_are_nan_are_bridged_and_the_rest_of_their_row_is_kept(word):
    take = parse(TINY.replace("0 0 0 90 90 0 0 0 0", f"{word} 7 0 0 0 0 {word} {word} 55"))
    assert take.values[1, :6].tolist() == [0.75, 7, 0, 0, 0, 0]
    halfway = Rotation.from_euler("XYZ", [90, 0, 90], degrees=True) ** 0.5
    assert take.values[1, 6:] == pytest.approx(halfway.as_euler("XYZ", degrees=True), abs=1e-4)
    assert take.notes == ("3 of its 9 channels hold nan, first in frame 1; those values were bridged",)


def test_a_channel_that_is_always_nan_is_zero_and_a_file_of_nan_is_refused():
    assert parse(re.sub(r"(?m)^[-\d]\S*", "nan", TINY)).values[:, 0].tolist() == [0, 0, 0]
    with pytest.raises(FormatError, match="most of its values are nan"):
        parse(TINY.partition("1.5")[0] + "nan " * 9)


def test_a_cut_off_last_row_is_left_out():
    take = parse(TINY[:-9])
    assert take.numbers.tolist() == [0, 1]
    assert "line 21: the row has 6 values" in take.notes[0]


def test_rows_padded_with_zeros_are_read_but_other_extra_columns_are_ambiguous():
    assert tips(re.sub(r"(?m)^([-\d].*)", r"\1 0 0", TINY)) == pytest.approx(np.array(TIPS), abs=1e-5)
    with pytest.raises(FormatError, match="line 19: the row has 10 values, but the hierarchy has 9"):
        parse(re.sub(r"(?m)^([-\d].*)", r"\1 7", TINY))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (b"", "empty"),
        (b"hello\n", "no HIERARCHY"),
        (TINY.encode("utf-16"), "UTF-16"),
        (TINY.partition("MOTION")[0], "no MOTION"),
        (TINY.partition("1.5")[0], "no frames"),
        (TINY.replace("}\nMOTION", "MOTION"), "never closed"),
        (TINY.replace("Yrotation Zrotation", "Yrotation Zturn"), "line 9: unknown channel"),
        (TINY.replace("CHANNELS 3", "CHANNELS 4"), "line 9: CHANNELS says 4"),
        (TINY.replace("2.5", "tall"), "line 8: OFFSET is 'tall'"),
        (TINY.replace("0.04", "0"), "line 18: Frame Time 0"),
        (TINY.replace("Frames: 3", "Frames: 99999999999"), "limit"),
        (TINY + TINY, "line 22: a second HIERARCHY"),
        ("HIERARCHY\nROOT a\n{\n" + "JOINT b\n{\n" * 300 + "\nMOTION\n", "deeper than the limit"),
        ("HIERARCHY\nROOT a\n{\n" + "JOINT b\n{\n}\n" * 2001 + "}\nMOTION\n", "more joints than the limit"),
        (TINY + "1 " * 5_000_000, "line is longer than the limit"),
        (TINY.replace("0.04", "2") + "0 0 0 0 0 0 0 0 0\n" * 7300, "longer than the limit of 4 hours"),
    ],
    ids=lambda value: value if len(value) < 60 and isinstance(value, str) else "",
)
def test_refusals_name_their_cause(text, reason):
    with pytest.raises(FormatError, match=reason):
        parse(text)


def test_a_file_beyond_the_size_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    (tmp_path / "big.bvh").write_text(TINY)
    with pytest.raises(FormatError, match="larger than the limit"):
        read_takes(tmp_path / "big.bvh", every_frame)


@given(st.integers(2500, 5000), st.sampled_from(["\n", "\r\n", "\r"]))
def test_block_boundaries_change_nothing(size, ending):
    text = take_to_text(make_take(seconds=1))
    whole = parse(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_module, "BLOCK_BYTES", size + 1500)
        assert np.array_equal(parse(text.replace("\n", ending)).values, whole.values)


def test_a_fast_take_is_thinned_while_it_is_read(tmp_path):
    head, _, rows = take_to_text(make_take(seconds=1)).partition("Frame Time: 0.033333333\n")
    (tmp_path / "long.bvh").write_text(f"{head}Frame Time: 0.00416667\n{rows * 8000}")
    read_takes(save(make_take(), "warm.bvh"), every_frame)
    tracemalloc.start()
    (take,) = read_takes(tmp_path / "long.bvh", frames_to_resample({}))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (take.frames, take.numbers[:3].tolist(), len(take.values)) == (240_000, [0, 8, 16], 30_000)
    assert peak < (tmp_path / "long.bvh").stat().st_size / 2


@given(st.lists(st.floats(-1e8, 1e8), min_size=9, max_size=9), st.sampled_from(["{!r}", "{:.6f}", "{:e}", "{:+.12G}"]))
def test_numbers_are_read_as_python_reads_them(values, spelling):
    words = [spelling.format(value) for value in values]
    assert parse(TINY + " ".join(words)).values[-1] == pytest.approx(
        [float(word) for word in words], rel=1e-6, abs=1e-12
    )


@given(st.sampled_from(list(RIGS.values())), st.lists(st.permutations("XYZ").map("".join), min_size=1, max_size=4))
def test_writing_and_reading_keep_the_poses(rig, orders):
    take = make_take("run", rig=rig, seconds=0.3)
    again = parse(take_to_text(reordered(take, orders)))
    assert (again.fps, again.skeleton.names) == (take.fps, take.skeleton.names)
    assert again.positions() == pytest.approx(take.positions(), abs=1e-4 * rig.scale)


@pytest.mark.parametrize("values", ["replace", "add", "only"])
def test_position_channels_below_the_root(values):
    take = make_take(seconds=0.5)
    assert with_position_channels(take, values).positions() == pytest.approx(take.positions(), abs=1e-3)
