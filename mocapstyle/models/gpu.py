"""The encoders on a GPU: torch in half precision, channels last."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import torch

from mocapstyle.errors import MocapError
from mocapstyle.models.export import load_network
from mocapstyle.models.meaning import Meaning, shipped_meaning
from mocapstyle.models.meaning_export import load_motion_towers
from mocapstyle.models.model import Model, read_model

FIRST_BATCH = 8192  # images
_loading = threading.Lock()


def _power_of_two_within(count: int) -> int:
    return 2 ** int(math.log2(count))


def _is_out_of_memory(error: RuntimeError) -> bool:
    """CUDA has an error of its own for that, but MPS has only the words."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


@contextmanager
def _explaining_full_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if _is_out_of_memory(error):
            raise MocapError("the GPU is out of memory; close other programs or use --device cpu") from None
        raise


class OnDevice:
    @_explaining_full_memory()
    def __init__(self, network: torch.nn.Module, device: str) -> None:
        self.device = torch.device(device)
        self.batch = FIRST_BATCH
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Standardising the manner encoder's input magnifies rounding, so its buffers for that, which are in none of its
        # parts, stay in float32.
        for part in self.network.children():
            part.to(torch.float32 if self.device.type == "cpu" else torch.float16)

    @torch.inference_mode()
    def _run_in_batches(self, count: int, images_at: Callable[[slice], torch.Tensor]) -> np.ndarray:
        """(count, outputs). Running out of memory shrinks the batch, for good."""
        outputs = []
        done = 0
        while done < count:
            size = min(self.batch, count - done)
            if self.device.type == "mps":  # which keeps a compiled graph for every shape that it has met
                size = _power_of_two_within(size)
            try:
                outputs.append(self.network(images_at(slice(done, done + size))))
                done += size
            except RuntimeError as error:
                if size == 1 or not _is_out_of_memory(error):
                    raise
                self.batch = _power_of_two_within(size - 1)
        return torch.cat(outputs).float().cpu().numpy()

    def _send(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(np.ascontiguousarray(array))
        return (
            tensor.pin_memory().to(self.device, non_blocking=True)
            if self.device.type == "cuda"
            else tensor.to(self.device)
        )


class GpuEncoder(OnDevice):
    def __init__(self, model: Model, device: str) -> None:
        super().__init__(load_network(model), device)

    @_explaining_full_memory()
    def run(self, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """As `CpuEncoder.run`. The windows are cut on the device."""
        pixels = self._send(image)
        windows = self._send(columns)
        return self._run_in_batches(len(columns), lambda batch: pixels[:, windows[batch]].permute(1, 3, 0, 2))


class GpuSpanEncoder(OnDevice):
    def __init__(self, meaning: Meaning, device: str) -> None:
        super().__init__(load_motion_towers(meaning), device)

    @_explaining_full_memory()
    def run(self, images: np.ndarray) -> np.ndarray:
        """As `Meaning.embed_spans`."""
        return self._run_in_batches(len(images), lambda batch: self._send(images[batch]).float())


@cache
def _encoder(path: Path, digest: str, device: str) -> GpuEncoder:
    return GpuEncoder(read_model(path), device)


@cache
def _span_encoder(device: str) -> GpuSpanEncoder:
    return GpuSpanEncoder(shipped_meaning(), device)


def encoders_for(path: Path, digest: str, device: str) -> tuple[GpuEncoder, GpuSpanEncoder]:
    """Each is loaded once, however many threads ask."""
    with _loading:
        return _encoder(path, digest, device), _span_encoder(device)
