"""The training loop: mixed precision, seeded, and resumable from a checkpoint that holds tensors only."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save_file

from mocapstyle.errors import MocapError
from mocapstyle.models.device import has_cpu_feature
from mocapstyle.progress import Progress, silent

CHECKPOINT_SECONDS = 60.0
WEIGHT_DECAY = 0.05
WARM_UP_STEPS = 60
WARM_UP_SHARE = 0.15  # of a training too short for that many
History = list[dict[str, float]]


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    seed: int = 0
    device: str = "cpu"
    checkpoint: Path | None = None
    recipe: str = ""  # names the data and settings; a checkpoint of another recipe is not resumed
    weight_decay: float = WEIGHT_DECAY

    def rate_at(self, step: int) -> float:
        """The learning rate: a linear warm-up, then cosine decay."""
        warm_up = min(1.0, (step + 1) / min(WARM_UP_STEPS, WARM_UP_SHARE * self.steps))
        return self.rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2


def autocast(device: str) -> torch.autocast:
    """bfloat16 where the hardware computes in it, float16 on older GPUs, else full precision."""
    kind = torch.device(device).type
    if kind == "cuda":
        with torch.cuda.device(device):  # torch asks the current card
            return torch.autocast(kind, torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float16)
    return torch.autocast("cpu", torch.bfloat16, enabled=kind == "cpu" and has_cpu_feature("avx512bf16"))


def _watch_narrow_inputs(model: torch.nn.Module) -> set[Any]:
    """A set that fills with the 3 x 3 convolutions whose input is one frame wide.

    Their outer columns touch nothing, and oneDNN leaves those columns' bfloat16 gradients uninitialised.
    """
    narrow: set[Any] = set()
    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d) and module.kernel_size == (3, 3):
            module.register_forward_pre_hook(
                lambda conv, inputs: narrow.add(conv) if inputs[0].shape[-1] == 1 else None
            )
    return narrow


def fit(
    model: torch.nn.Module,
    loss_at: Callable[[np.random.Generator], torch.Tensor],
    schedule: Schedule,
    progress: Progress = silent,
    measure: Callable[[], dict[str, float]] = dict,
    marks: int = 20,
) -> History:
    """Train `model`, noting the loss and `measure()` at `marks` points. Each step draws from a seed of its own."""
    model.to(schedule.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(model.parameters(), schedule.rate, weight_decay=schedule.weight_decay, fused=True)
    scaler = torch.amp.GradScaler(enabled=autocast(schedule.device).fast_dtype == torch.float16)
    start, history = _resume(model, optimiser, schedule)
    narrow = _watch_narrow_inputs(model)
    saved = time.monotonic()
    losses = []
    for step in range(start, schedule.steps):
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        torch.manual_seed(schedule.seed + step)
        model.train()
        with autocast(schedule.device):
            loss = loss_at(np.random.default_rng([schedule.seed, step]))
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        for conv in narrow:
            conv.weight.grad[..., ::2] = 0
        scaler.step(optimiser)
        scaler.update()
        losses.append(loss.item())
        model.eval()
        if (step + 1) * marks // schedule.steps > step * marks // schedule.steps:
            history.append({"step": step + 1, "loss": float(np.mean(losses)), **measure()})
            losses = []
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == schedule.steps:
            _save(model, optimiser, schedule, step + 1, history)
            saved = time.monotonic()
        progress("Training", step + 1, schedule.steps)
    model.eval()
    return history


def _save(
    model: torch.nn.Module, optimiser: torch.optim.Optimizer, schedule: Schedule, step: int, history: History
) -> None:
    if schedule.checkpoint is None:
        return
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": value for name, value in state.items()}
    part = schedule.checkpoint.with_suffix(".part")
    notes = {"step": str(step), "history": json.dumps(history), "recipe": schedule.recipe}
    save_file({name: value.contiguous() for name, value in tensors.items()}, part, notes)
    part.replace(schedule.checkpoint)


def _resume(model: torch.nn.Module, optimiser: torch.optim.Optimizer, schedule: Schedule) -> tuple[int, History]:
    if schedule.checkpoint is None or not schedule.checkpoint.exists():
        return 0, []
    try:
        with safe_open(schedule.checkpoint, "pt") as file:
            notes = file.metadata() or {}
    except SafetensorError:
        notes = {}
    if notes.get("recipe") != schedule.recipe:
        raise MocapError(f"{schedule.checkpoint} is from a run with other data or settings; delete it to start afresh")
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in load(schedule.checkpoint.read_bytes()).items():  # Windows cannot replace a file that is mapped
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = (
            value.contiguous(memory_format=torch.channels_last) if value.ndim == 4 else value
        )
    model.load_state_dict(groups.pop("model"))
    optimiser.load_state_dict(
        optimiser.state_dict() | {"state": {int(number): state for number, state in groups.items()}}
    )
    return int(notes["step"]), json.loads(notes["history"])
