"""The fixed choices that methods and commands take. Light to import, so that `--help` and completion are instant."""

from enum import StrEnum
from typing import NoReturn

from mocapstyle.errors import UsageError


class Choice(StrEnum):
    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise UsageError(f"{value!r} is not one of: {', '.join(cls)}")


class Form(Choice):
    QUATERNION = "quaternion"
    EULER = "euler"
    POSITIONAL = "positional"

    @property
    def channels(self) -> int:
        return 4 if self is Form.QUATERNION else 3


class By(Choice):
    MOTION = "motion"
    STYLE = "style"
    PERFORMER = "performer"


class BodyPart(Choice):
    UPPER = "upper"
    LOWER = "lower"
    ARMS = "arms"
    LEGS = "legs"
