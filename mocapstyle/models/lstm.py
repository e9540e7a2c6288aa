"""The gait LSTM. Several independent ones can sit in one module, so that all the folds of a benchmark train at once."""

import numpy as np
import torch
from torch import nn

from mocapstyle.models.graph import export_onnx

HIDDEN = 32
INPUTS = 16 * 3


class GaitLstm(nn.Module):
    """Cycles (members, n, phases, 48) to deep features (members, n, 32). Each member scales its input to [0, 1]."""

    low: torch.Tensor
    span: torch.Tensor

    def __init__(self, members: int = 1, classes: int = 4) -> None:
        super().__init__()

        def weights(*shape: int) -> nn.Parameter:
            return nn.Parameter(torch.empty(members, *shape).uniform_(-(HIDDEN**-0.5), HIDDEN**-0.5))

        self.inward, self.onward, self.bias = (
            weights(INPUTS, 4 * HIDDEN),
            weights(HIDDEN, 4 * HIDDEN),
            weights(1, 4 * HIDDEN),
        )
        self.outward, self.prior = weights(HIDDEN, classes), weights(1, classes)
        self.register_buffer("low", torch.zeros(members, 1, 1, INPUTS))
        self.register_buffer("span", torch.ones(members, 1, 1, INPUTS))

    def forward(self, cycles: torch.Tensor) -> torch.Tensor:
        scaled = (cycles - self.low) / self.span
        entries = torch.baddbmm(self.bias, scaled.flatten(1, 2), self.inward).view(*cycles.shape[:3], -1)
        hidden = cell = torch.zeros_like(entries[:, :, 0, :HIDDEN])
        for entry in entries.unbind(2):
            gates = torch.baddbmm(entry, hidden, self.onward)
            admit, keep, reveal, new = gates.sigmoid().split(HIDDEN, dim=2)
            cell = keep * cell + admit * (2 * new - 1)  # a tanh, from the same sigmoid
            hidden = reveal * cell.tanh()
        return hidden

    def logits(self, cycles: torch.Tensor) -> torch.Tensor:
        return torch.baddbmm(self.prior, self(cycles), self.outward)

    def to_onnx(self, phases: int) -> np.ndarray:
        return np.frombuffer(export_onnx(self, torch.zeros(1, 2, phases, INPUTS), "cycles", 1), np.uint8)
