"""Run the two BlazePose networks: one finds people, the other gives 33 landmarks in 3D for each."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from mocapstyle.models.device import cores
from mocapstyle.motion.vectors import turn

_DETECTOR, _LANDMARKS = 224, 256  # the sides of their inputs
_FOCAL = 1.2  # a usual focal length, in lengths of the picture's longer side
_ANCHORS = np.concatenate(
    [
        ((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) / cells).repeat(count, axis=0)
        for cells, count in ((28, 2), (14, 2), (7, 6))
    ]
)


class Region(NamedTuple):
    """A square around a person, in pixels, turned so that they are upright in it."""

    centre: np.ndarray
    side: float
    angle: float = 0.0

    @property
    def rotation(self) -> np.ndarray:
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]])

    def crop(self, image: Image.Image, size: int) -> np.ndarray:
        shrink = max(int(self.side / size), 1)  # averaged first, as bilinear sampling would skip pixels
        matrix = self.rotation * self.side / size / shrink
        corner = self.centre / shrink - matrix @ [size / 2, size / 2]
        affine = np.column_stack([matrix, corner]).ravel().tolist()
        cut = image.reduce(shrink).transform((size, size), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        return np.asarray(cut, np.float32)[None] / 255

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """From the unit square."""
        return (points - 0.5) * self.side @ self.rotation.T + self.centre

    def is_near(self, other: "Region") -> bool:
        return bool(np.linalg.norm(self.centre - other.centre) < 0.15 * max(self.side, other.side))


def _around(hips: np.ndarray, top: np.ndarray) -> Region:
    x, y = top - hips
    return Region(hips, max(2.5 * float(np.hypot(x, y)), 8.0), float(np.arctan2(x, -y)))


class Sighting(NamedTuple):
    pixels: np.ndarray  # (33, 2)
    world: np.ndarray  # (33, 3) metres about the hips: x right, y down, z away from the camera
    visible: np.ndarray  # (33,) from 0 to 1
    next: Region  # where to look in the following frame


class BlazePose:
    def __init__(self, detector: Path, landmarks: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._networks = [
            Interpreter(model_content=path.read_bytes(), num_threads=min(cores(), 4)) for path in (detector, landmarks)
        ]
        for network in self._networks:
            network.allocate_tensors()

    @staticmethod
    def _run(network: Any, image: np.ndarray) -> list[np.ndarray]:
        network.set_tensor(network.get_input_details()[0]["index"], image)
        network.invoke()
        return [network.get_tensor(output["index"])[0] for output in network.get_output_details()]

    def detect(self, image: Image.Image) -> list[Region]:
        """People, surest first. A wide or tall frame is searched in overlapping squares, to keep them large enough."""
        side, size = min(image.size), np.array(image.size)
        found = []
        for share in np.linspace(0, 1, min(int(np.ceil((size.max() / side - 1) / 0.6)) + 1, 5)):
            tile = Region(side / 2 + share * (size - side), side)
            boxes, logits = self._run(self._networks[0], tile.crop(image, _DETECTOR) * 2 - 1)
            for anchor in np.flatnonzero(logits[:, 0] > 0):
                hips, top = tile.to_pixels(boxes[anchor, 4:8].reshape(2, 2) / _DETECTOR + _ANCHORS[anchor])
                found.append((float(logits[anchor, 0]), _around(hips, top)))
        regions: list[Region] = []
        for _, region in sorted(found, key=lambda pair: -pair[0]):
            regions += [] if any(map(region.is_near, regions)) else [region]
        return regions

    def estimate(self, image: Image.Image, region: Region) -> Sighting | None:
        points, presence, _, _, world = self._run(self._networks[1], region.crop(image, _LANDMARKS))
        if presence[0] < 0.5:
            return None
        points, world = points.reshape(-1, 5), world.reshape(-1, 3)[:33]
        pixels = region.to_pixels(points[:, :2] / _LANDMARKS)
        world[:, :2] = world[:, :2] @ region.rotation.T
        # The network takes the person to be straight ahead, so somebody crossing the picture would seem to turn.
        world = turn(world, np.arctan2(region.centre[0] - image.width / 2, _FOCAL * max(image.size)))
        inside = ((pixels[:33] >= 0) & (pixels[:33] <= image.size)).all(axis=1)
        inside &= 0.05 * region.side < pixels[33, 0] < image.width - 0.05 * region.side  # not half in, half out
        return Sighting(
            pixels[:33], world, inside * (0.5 + 0.5 * np.tanh(points[:33, 3] / 2)), _around(pixels[33], pixels[34])
        )
