"""The encoder on a GPU: torch in half precision, channels last, with the windows cut on the device."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from mocapstyle.errors import MocapError
from mocapstyle.models.export import load_network
from mocapstyle.models.model import Model, read_model

FIRST_BATCH = 8192  # windows


class GpuEncoder:
    def __init__(self, model: Model, device: str) -> None:
        self.device = torch.device(device)
        self.batch = FIRST_BATCH
        self.precision = torch.float32 if self.device.type == "cpu" else torch.float16
        self.network = load_network(model).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Standardising the input magnifies rounding, so that alone stays in float32.
        for part in (self.network.resnet, self.network.head):
            part.to(self.precision)

    @torch.inference_mode()
    def run(self, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """As `CpuEncoder.run`. Running out of memory halves the batch, for good."""
        pixels = self._send(image)
        windows = self._send(columns)
        outputs = []
        done = 0
        while done < len(windows):
            try:
                outputs.append(self.network(pixels[:, windows[done : done + self.batch]].permute(1, 3, 0, 2)))
                done += len(outputs[-1])
            except torch.OutOfMemoryError:
                if self.batch == 1:
                    raise MocapError("the GPU is out of memory; close other programs or use --device cpu") from None
                self.batch //= 2
        return torch.cat(outputs).float().cpu().numpy()

    def _send(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        return (
            tensor.pin_memory().to(self.device, non_blocking=True)
            if self.device.type == "cuda"
            else tensor.to(self.device)
        )


@cache
def encoder_for(path: Path, digest: str, device: str) -> GpuEncoder:
    return GpuEncoder(read_model(path), device)
