import subprocess
import sys

import pytest

from mocapstyle import MocapError
from mocapstyle.demo.generate import make_take
from mocapstyle.errors import FormatError, NotHumanoidError
from mocapstyle.loading import load_clip, load_clips
from tests.takes import Rigger, save


@pytest.fixture
def walk():
    return save(make_take(seconds=1), "walk.bvh")


def test_a_file_with_one_unnamed_take_gives_one_clip(walk):
    (clip,) = load_clips(walk, {})
    assert (clip.take, clip.character, len(clip.motion), clip.rig) == ("", 0, 30, make_take().skeleton.rig)


@pytest.mark.parametrize(
    ("choice", "reason"),
    [({"character": 5}, "no character 5; its only one is 0"), ({"take": "Run"}, "no take 'Run': its only take")],
)
def test_a_take_or_character_that_is_not_there_is_an_error(walk, small, choice, reason):
    with pytest.raises(MocapError, match=reason):
        load_clip(walk, {}, **choice)
    with pytest.raises(MocapError, match=reason):
        small.inspect(walk, **choice)


def test_only_a_named_files_error_has_its_path_and_a_remedy(walk):
    walk.write_text("")
    with pytest.raises(FormatError, match=r"^the file is empty$"):
        load_clips(walk, {})
    with pytest.raises(FormatError, match=r"walk.bvh: the file is empty; export it again"):
        load_clip(walk, {})


def test_a_refusal_names_the_rig_that_a_correction_could_mend():
    headless = Rigger(make_take(seconds=1)).remove("rig:Head").remove("rig:Neck").remove("rig:LeftLeg").take()
    with pytest.raises(NotHumanoidError) as refusal:
        load_clips(save(headless, "headless.bvh"), {})
    assert refusal.value.rig == headless.skeleton.rig


def test_listing_files_and_reading_corrections_need_no_numpy():
    code = "import sys, mocapstyle.formats, mocapstyle.rig.corrections; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
