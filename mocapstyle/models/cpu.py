"""The encoder on a CPU: int8 in ONNX Runtime, with no need for torch."""

import math

import numpy as np
import onnxruntime

from mocapstyle.images.forms import image_to_windows
from mocapstyle.models.device import has_cpu_feature
from mocapstyle.models.model import Model, is_weight, read_tensors


class CpuEncoder:
    """One call uses one core; callers run several at once, which scales better than splitting such small images."""

    batch = 64

    def __init__(self, model: Model) -> None:
        tensors = read_tensors(model)
        tensors["head.weight"] = tensors["head.weight"].astype(np.float32)
        weights = {name: onnxruntime.OrtValue.ortvalue_from_numpy(tensors[name]) for name in tensors if is_weight(name)}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        if has_cpu_feature("avx2") and not (has_cpu_feature("avx512vnni") or has_cpu_feature("avxvnni")):
            options.add_session_config_entry("session.x64quantprecision", "1")  # or else their int8 sums overflow
        options.add_external_initializers(list(weights), list(weights.values()))
        self._session = onnxruntime.InferenceSession(tensors["graph"].tobytes(), options, ["CPUExecutionProvider"])

    def run(self, image: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(windows, outputs) for the windows of `image` (joints, frames, channels) at `columns` (windows, frames)."""
        batches = np.array_split(columns, math.ceil(len(columns) / self.batch))
        return np.concatenate(
            [self._session.run(None, {"images": image_to_windows(image, each)})[0] for each in batches]
        )
