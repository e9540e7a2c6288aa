"""Keyframed curves, and their values at any time. The interpolations are those of glTF 2.0, appendix C."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from mocapstyle.errors import FormatError
from mocapstyle.formats import limits
from mocapstyle.motion.rotations import slerp
from mocapstyle.motion.vectors import unit

# Files round their keys' times, so a key that lies this little ahead has been reached.
TIME_TOLERANCE = 1e-5  # seconds
RELATIVE_TIME_TOLERANCE = 2e-7


class Property(Enum):
    TRANSLATION = "translation"
    ROTATION = "rotation"  # a quaternion in xyzw order
    SCALE = "scale"

    @property
    def width(self) -> int:
        return 4 if self is Property.ROTATION else 3


class Interpolation(Enum):
    STEP = "STEP"
    LINEAR = "LINEAR"
    CUBIC = "CUBICSPLINE"


class Curve(NamedTuple):
    """One property of one node. Before its first key and after its last, it holds their values."""

    node: int
    property: Property
    times: np.ndarray  # (keys,) seconds
    values: np.ndarray  # (keys, width); if cubic, (keys, 3, width): the slope before, the value and the slope after
    interpolation: Interpolation = Interpolation.LINEAR


@dataclass(frozen=True, eq=False)
class CurveSet:
    """Curves of one property and interpolation, laid end to end so that all can be evaluated at once."""

    property: Property
    interpolation: Interpolation
    nodes: np.ndarray  # (curves,)
    bounds: np.ndarray  # (curves + 1,): curve i has the keys `bounds[i]:bounds[i + 1]`
    times: np.ndarray  # (keys,) seconds
    values: np.ndarray  # (keys, ...) as in a Curve

    def evaluate(self, times: np.ndarray, curves: np.ndarray) -> np.ndarray:
        """(times, curves, width): the values of the curves numbered `curves` (curves,) at `times` (times,) seconds."""
        reached = times + TIME_TOLERANCE + RELATIVE_TIME_TOLERANCE * np.abs(times)
        before = np.empty((len(times), len(curves)), np.intp)
        for place, (first, end) in enumerate(self.bounds[np.add.outer(curves, (0, 1))].tolist()):
            before[:, place] = self.times[first + 1 : end].searchsorted(reached, side="right")
        before += self.bounds[curves]
        if self.interpolation is Interpolation.STEP:
            return self._normalised(self.values[before])
        after = np.minimum(before + 1, self.bounds[curves + 1] - 1)
        duration = self.times[after] - self.times[before]
        share = np.clip((times[:, None] - self.times[before]) / np.where(duration > 0, duration, np.inf), 0, 1)
        start = self.values.take(before, axis=0)
        end = self.values.take(after, axis=0)
        if self.interpolation is Interpolation.CUBIC:
            return self._normalised(_hermite(start, end, share[..., None], duration[..., None]))
        if self.property is Property.ROTATION:
            return slerp(self._normalised(start), self._normalised(end), share)
        return start + (end - start) * share[..., None]

    def _normalised(self, values: np.ndarray) -> np.ndarray:
        return unit(values.astype(np.float64)) if self.property is Property.ROTATION else values


def _hermite(start: np.ndarray, end: np.ndarray, share: np.ndarray, duration: np.ndarray) -> np.ndarray:
    """(..., width): the cubic between the keys `start` and `end` (..., 3, width)."""
    rest = 1 - share
    values = (1 + 2 * share) * rest**2 * start[..., 1, :] + (1 + 2 * rest) * share**2 * end[..., 1, :]
    return values + duration * share * rest * (rest * start[..., 2, :] - share * end[..., 0, :])


def gather_curves(curves: list[Curve]) -> tuple[list[CurveSet], int]:
    """The curves in sets, and how many keys were left out for not being sound numbers."""
    groups: dict[tuple[Property, Interpolation], list[Curve]] = {}
    for curve in curves:
        groups.setdefault((curve.property, curve.interpolation), []).append(curve)
    sets = []
    unsound = 0
    for (prop, interpolation), group in groups.items():
        times = np.concatenate([curve.times for curve in group], dtype=np.float64)
        values = np.concatenate([curve.values for curve in group])
        owners = np.repeat(np.arange(len(group)), [len(curve.times) for curve in group])
        sound = np.abs(times) <= limits.MAX_MAGNITUDE
        if not np.abs(values).max(initial=0) <= limits.MAX_MAGNITUDE:
            sound &= (np.abs(values) <= limits.MAX_MAGNITUDE).reshape(len(times), -1).all(axis=1)
        if not sound.all():
            unsound += int(np.count_nonzero(~sound))
            times = times[sound]
            values = values[sound]
            owners = owners[sound]
        if ((np.diff(times) < 0) & (np.diff(owners) == 0)).any():
            raise FormatError("its keys are not in order of time")
        kept, firsts = np.unique(owners, return_index=True)
        nodes = np.array([curve.node for curve in group])[kept]
        if len(nodes):
            sets.append(CurveSet(prop, interpolation, nodes, np.append(firsts, len(times)), times, values))
    return sets, unsound
