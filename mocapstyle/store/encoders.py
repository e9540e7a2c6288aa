"""Which encoder an index uses: the shipped one, or a trained one of which it keeps a copy."""

from pathlib import Path

from mocapstyle.models.model import SHIPPED, Model, read_model
from mocapstyle.store.files import publish
from mocapstyle.store.layout import Layout


def encoder_model(layout: Layout, encoder: str) -> Model:
    """`encoder` is the catalog's setting: a trained model's digest, or empty for the shipped one."""
    return read_model(layout.model(encoder) if encoder else SHIPPED)


def adopt_encoder(layout: Layout, choice: Path | str) -> str:
    """The setting for a model file, which is copied into the index, or for the word `default`."""
    if choice == "default":
        return ""
    model = read_model(Path(choice).expanduser())
    if not layout.model(model.digest).exists():
        from mocapstyle.models.cpu import CpuEncoder

        CpuEncoder(model)  # a file that cannot run must not become the index's model
        publish(layout.model(model.digest), model.path.read_bytes())
    return model.digest
