"""Forward kinematics on any skeleton.

A *transform* is a (3, 4) affine matrix: a joint's three axes as columns, then its position. A *local* transform is
relative to the joint's parent. Lengths are in whatever unit the skeleton has.
"""

import numpy as np

from mocapstyle.compiled import compiled, plain


def local_to_world(local: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """(frames, nodes, 3, 4) local transforms to world transforms. In `parents` (nodes,), parents come first and a
    root has -1."""
    return _chain(plain(local, np.float64), plain(parents, np.int64))


@compiled(fastmath=True)
def _chain(local: np.ndarray, parents: np.ndarray) -> np.ndarray:
    world = np.empty_like(local)
    for frame in range(len(local)):
        for node in range(len(parents)):
            parent = parents[node]
            for row in range(3):
                if parent < 0:
                    for column in range(4):
                        world[frame, node, row, column] = local[frame, node, row, column]
                    continue
                x = world[frame, parent, row, 0]
                y = world[frame, parent, row, 1]
                z = world[frame, parent, row, 2]
                shift = world[frame, parent, row, 3]
                for column in range(4):
                    world[frame, node, row, column] = (
                        x * local[frame, node, 0, column]
                        + y * local[frame, node, 1, column]
                        + z * local[frame, node, 2, column]
                    )
                world[frame, node, row, 3] += shift
    return world


def parts_to_transforms(axes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(..., 3, 4), from `axes` (..., 3, 3) and `positions` (..., 3)."""
    return np.concatenate([axes, positions[..., None]], axis=-1)


def axes_to_rotations(axes: np.ndarray) -> np.ndarray:
    """(..., 3, 3): the rotations nearest to `axes` (..., 3, 3), by polar decomposition. Scale and shear are dropped,
    and mirrored axes are all reversed."""
    left, _, right = np.linalg.svd(axes)
    nearest = left @ right
    return nearest * np.sign(np.linalg.det(nearest))[..., None, None]


def transform_points(transforms: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., 3): `points` (..., 3), given in the frames of `transforms` (..., 3, 4), as seen from outside them."""
    return np.einsum("...ij,...j->...i", transforms[..., :3], points) + transforms[..., 3]
