"""Run the two BlazePose networks: one finds people, the other gives 33 landmarks in 3D for each."""

from pathlib import Path
from typing import Any, NamedTuple

import loky
import numpy as np
from PIL import Image

from mocapstyle.motion.vectors import turn

_DETECTOR_SIDE = 224  # pixels
_LANDMARK_SIDE = 256
_BODY_LANDMARKS = 33  # two more follow them, which place the next region
_NEXT_HIPS = 33
_NEXT_TOP = 34
_LANDMARK_VALUES = 5  # x, y, z, and the logits of visibility and presence
_VISIBILITY = 3
_HIPS_AND_TOP = slice(4, 8)  # in a detection, after its box
_ANCHOR_LAYERS = ((28, 2), (14, 2), (7, 6))  # cells on a side, and anchors in a cell
MAX_THREADS = 4
MIN_PRESENCE = 0.5
REGION_TO_RADIUS = 2.5  # a region's side, in distances from the hips to the top of the person
MIN_REGION_SIDE = 8.0  # pixels
SAME_PERSON_DISTANCE = 0.15  # in sides of a region
EDGE_MARGIN = 0.05  # likewise: with the hips nearer to the picture's edge, a person is half out of it
TILE_STRIDE = 0.6  # in sides of a tile
MAX_TILES = 5
_FOCAL = 1.2  # a usual focal length, in lengths of the picture's longer side
_ANCHORS = np.concatenate(
    [
        ((np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5) / cells).repeat(count, axis=0)
        for cells, count in _ANCHOR_LAYERS
    ]
)


class Region(NamedTuple):
    """A square around a person, in pixels, turned so that they are upright in it."""

    centre: np.ndarray
    side: float
    angle: float = 0.0

    @property
    def rotation(self) -> np.ndarray:
        """(2, 2): from the region's axes to the picture's."""
        cos = np.cos(self.angle)
        sin = np.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]])

    def crop(self, image: Image.Image, size: int) -> np.ndarray:
        """(1, size, size, 3): the region's colours, from 0 to 1."""
        shrink = max(int(self.side / size), 1)  # averaged first, as bilinear sampling would skip pixels
        matrix = self.rotation * self.side / size / shrink
        corner = self.centre / shrink - matrix @ [size / 2, size / 2]
        affine = np.column_stack([matrix, corner]).ravel().tolist()
        cut = image.reduce(shrink).transform((size, size), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        return np.asarray(cut, np.float32)[None] / 255

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """(..., 2): from the unit square to the picture."""
        return (points - 0.5) * self.side @ self.rotation.T + self.centre

    def distance(self, other: "Region") -> float:
        return float(np.linalg.norm(self.centre - other.centre))

    def is_near(self, other: "Region") -> bool:
        return self.distance(other) < SAME_PERSON_DISTANCE * max(self.side, other.side)


def _around(hips: np.ndarray, top: np.ndarray) -> Region:
    x, y = top - hips
    return Region(hips, max(REGION_TO_RADIUS * float(np.hypot(x, y)), MIN_REGION_SIDE), float(np.arctan2(x, -y)))


class Sighting(NamedTuple):
    pixels: np.ndarray  # (33, 2)
    world: np.ndarray  # (33, 3) metres about the hips: x right, y down, z away from the camera
    visible: np.ndarray  # (33,) from 0 to 1
    next: Region  # where to look in the following frame


class BlazePose:
    def __init__(self, detector: Path, landmarks: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        threads = min(loky.cpu_count(), MAX_THREADS)
        self._detector = Interpreter(model_content=detector.read_bytes(), num_threads=threads)
        self._landmarks = Interpreter(model_content=landmarks.read_bytes(), num_threads=threads)
        for network in (self._detector, self._landmarks):
            network.allocate_tensors()

    @staticmethod
    def _run(network: Any, image: np.ndarray) -> list[np.ndarray]:
        network.set_tensor(network.get_input_details()[0]["index"], image)
        network.invoke()
        return [network.get_tensor(output["index"])[0] for output in network.get_output_details()]

    def detect(self, image: Image.Image) -> list[Region]:
        """People, surest first. A wide or tall frame is searched in overlapping squares, to keep them large enough."""
        side = min(image.size)
        size = np.array(image.size)
        tiles = min(int(np.ceil((size.max() / side - 1) / TILE_STRIDE)) + 1, MAX_TILES)
        found = []
        for share in np.linspace(0, 1, tiles):
            tile = Region(side / 2 + share * (size - side), side)
            boxes, logits = self._run(self._detector, tile.crop(image, _DETECTOR_SIDE) * 2 - 1)
            for anchor in np.flatnonzero(logits[:, 0] > 0):
                hips, top = tile.to_pixels(
                    boxes[anchor, _HIPS_AND_TOP].reshape(2, 2) / _DETECTOR_SIDE + _ANCHORS[anchor]
                )
                found.append((float(logits[anchor, 0]), _around(hips, top)))
        regions: list[Region] = []
        for _, region in sorted(found, key=lambda pair: -pair[0]):
            if not any(map(region.is_near, regions)):
                regions.append(region)
        return regions

    def estimate(self, image: Image.Image, region: Region) -> Sighting | None:
        points, presence, _, _, world = self._run(self._landmarks, region.crop(image, _LANDMARK_SIDE))
        if presence[0] < MIN_PRESENCE:
            return None
        points = points.reshape(-1, _LANDMARK_VALUES)
        pixels = region.to_pixels(points[:, :2] / _LANDMARK_SIDE)
        world = world.reshape(-1, 3)[:_BODY_LANDMARKS]
        world[:, :2] = world[:, :2] @ region.rotation.T
        # The network takes the person to be straight ahead, so somebody crossing the picture would seem to turn.
        world = turn(world, np.arctan2(region.centre[0] - image.width / 2, _FOCAL * max(image.size)))
        body = pixels[:_BODY_LANDMARKS]
        margin = EDGE_MARGIN * region.side
        inside = ((body >= 0) & (body <= image.size)).all(axis=1)
        inside &= margin < pixels[_NEXT_HIPS, 0] < image.width - margin
        visibility = _sigmoid(points[:_BODY_LANDMARKS, _VISIBILITY])
        return Sighting(body, world, inside * visibility, _around(pixels[_NEXT_HIPS], pixels[_NEXT_TOP]))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2
