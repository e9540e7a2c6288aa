"""The obvious pipeline: numpy.loadtxt, a float32 torchvision ResNet-50 in batches, a flat FAISS index.

`python -m benchmarks.plain FOLDER [DEVICE]`. It borrows mocapstyle's rig mapping, to make the same windows, and it
stores nothing and computes no other feature, all of which is in its favour.
"""

import sys
from pathlib import Path

import faiss
import numpy as np
import torch
from torchvision.models import resnet50

from mocapstyle.formats.bvh.header import parse_header
from mocapstyle.formats.bvh.take import Take
from mocapstyle.images.forms import image_to_windows, pose_to_image, window_columns
from mocapstyle.models.model import read_model
from mocapstyle.parallel import groups
from mocapstyle.rig.load import take_to_characters


def network(device: str = "cpu") -> torch.nn.Module:
    resnet = resnet50()
    resnet.conv1, resnet.fc = torch.nn.Conv2d(read_model().form.channels, 64, 7, 2, 3, bias=False), torch.nn.Identity()
    return resnet.eval().to(device)


@torch.inference_mode()
def main(folder: Path, device: str) -> None:
    model, resnet, index = read_model(), network(device), faiss.IndexFlatL2(2048)

    def windows(path: Path) -> np.ndarray:
        data = path.read_text(encoding="utf-8").encode()
        header = parse_header(data)
        values = np.loadtxt(data[header.size :].splitlines(), np.float32, ndmin=2)
        pose = take_to_characters(Take(header.skeleton, header.fps, len(values), values, np.arange(len(values))), {})[
            0
        ].motion.pose
        return image_to_windows(pose_to_image(pose, model.form), window_columns(len(pose), model.window, model.hop))

    for batch in groups(map(windows, sorted(folder.rglob("*.bvh"))), 256, len):
        index.add(resnet(torch.from_numpy(np.concatenate(batch)).to(device)).cpu().numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "cpu")
