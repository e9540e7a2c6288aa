"""What every reader refuses, all set well above real use."""

from mocapstyle.errors import FormatError

MAX_FILE_BYTES = 16 * 2**30
MAX_HEADER_BYTES = 2 * 2**20  # of a skeleton written as text
MAX_LINE_BYTES = 2**20
MAX_JOINTS = 2000
MAX_DEPTH = 200
MAX_SECONDS = 4 * 3600
MIN_FPS = 0.5
MAX_FPS = 2000
MAX_TAKES = 10_000
MAX_FILE_FRAMES = 2_000_000  # in all the takes of a file, after thinning: 18 hours at 30 fps
MAX_VALUES = 200_000_000  # held in memory at once, after thinning
MAX_MAGNITUDE = 1e9  # of any one number
MAX_POSITION = 1e15  # of a joint in the world, in the file's unit


def check_duration(frames: float, fps: float) -> None:
    if not frames <= MAX_SECONDS * fps:
        raise FormatError(f"at {fps:g} fps the take is longer than the limit of {MAX_SECONDS // 3600} hours")


def check_fps(fps: float) -> None:
    if not MIN_FPS <= fps <= MAX_FPS:
        raise FormatError(f"its frame rate of {fps:g} is outside the limits of {MIN_FPS} to {MAX_FPS} frames a second")


def check_takes(count: int) -> None:
    if count > MAX_TAKES:
        raise FormatError(f"more takes than the limit of {MAX_TAKES:,}; split the file")


def check_file_frames(count: int) -> None:
    if count > MAX_FILE_FRAMES:
        raise FormatError(f"its takes have more than the limit of {MAX_FILE_FRAMES:,} frames in all; split the file")


def check_values(count: int) -> None:
    if count > MAX_VALUES:
        raise FormatError(f"the file holds more than the limit of {MAX_VALUES:,} values; split it")


def check_joints(count: int) -> None:
    if count > MAX_JOINTS:
        raise FormatError(f"more joints than the limit of {MAX_JOINTS}")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise FormatError(f"joints are nested deeper than the limit of {MAX_DEPTH}")
