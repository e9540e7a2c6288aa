"""Export a torch module as an ONNX graph, so that it runs without torch."""

import tempfile
import warnings
from pathlib import Path

import torch


def export_onnx(module: torch.nn.Module, example: torch.Tensor, name: str, free_axis: int) -> bytes:
    """The graph has one input, `name`, whose `free_axis` may have any length."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "graph.onnx")
        axes = {name: {free_axis: "n"}}
        torch.onnx.export(
            module, (example,), path, input_names=[name], dynamic_axes=axes, opset_version=17, dynamo=False
        )
        return path.read_bytes()
