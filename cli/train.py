"""`train` and `evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from mocapstyle.choices import Form, TrainingOptions
from mocapstyle_cli.options import Device, Index, Json
from mocapstyle_cli.output import open_library, print_json, print_table, say, warn

Labels = Annotated[Path, typer.Argument(help="A labels CSV file as for `teach`, or a folder that holds labels.csv.")]
Kind = Annotated[str, typer.Option("--kind", "--column", help="The column to learn, such as performer or style.")]
ImageForm = Annotated[Form, typer.Option(case_sensitive=False, help="The kind of image.")]
Window = Annotated[int, typer.Option(help="Frames in an image, at 30 fps.")]
Steps = Annotated[int, typer.Option(help="Batches to train on.")]
Scratch = Annotated[
    bool, typer.Option("--scratch", help="Start from random weights. Forms other than quaternion always do.")
]
Seed = Annotated[int, typer.Option(help="The same seed gives the same training.")]
_DEFAULT = TrainingOptions()


def train(
    labels: Labels,
    kind: Kind = "style",
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")] = Path(
        "model.safetensors"
    ),
    form: ImageForm = Form.QUATERNION,
    window: Window = _DEFAULT.window,
    steps: Steps = _DEFAULT.steps,
    scratch: Scratch = False,
    seed: Seed = 0,
    device: Device = "auto",
    index: Index = None,
) -> None:
    """Fine-tune or train the ResNet-50 on your labels. If stopped, the same command resumes it."""
    with open_library(index, device) as library:
        library.train(labels, kind, output, TrainingOptions(form, window, steps, scratch, seed))
    say(f"Wrote {output}. Use it with: mocapstyle index --model {output}")


def evaluate(
    labels: Labels,
    kind: Kind = "style",
    split: Annotated[str, typer.Option(help="`clip`, or a column whose groups are left out in turn.")] = "clip",
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the pictures.")] = Path("evaluation"),
    network: Annotated[
        bool, typer.Option("--network", help="Score `train`, with the options below, and not `teach`.")
    ] = False,
    form: ImageForm = Form.QUATERNION,
    window: Window = _DEFAULT.window,
    steps: Steps = _DEFAULT.steps,
    scratch: Scratch = False,
    seed: Seed = 0,
    device: Device = "auto",
    index: Index = None,
    json: Json = False,
) -> None:
    """Measure how well your labels are learnt, on held-out clips. Any training option implies --network."""
    options = TrainingOptions(form, window, steps, scratch, seed)
    with open_library(index, device) as library:
        result = library.evaluate(
            labels, kind, output, split=split, network=options if network or options != _DEFAULT else None
        )
    warn(f"Wrote {' and '.join(result.pictures)}")
    if json:
        print_json(result)
        return
    rows = [
        (label, f"{f1:.3f}", str(sum(counts)))
        for (label, f1), counts in zip(result.f1.items(), result.confusion, strict=True)
    ]
    print_table((result.kind, "F1", "clips"), rows)
    say(
        f"macro F1 {result.macro_f1:.3f}, accuracy {result.accuracy:.3f} "
        f"on {result.clips} held-out clips, split by {result.split}"
    )
