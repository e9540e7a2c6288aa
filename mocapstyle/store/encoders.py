"""Which encoder an index uses: the shipped one, or a trained one of which it keeps a copy."""

from pathlib import Path

from mocapstyle.errors import MocapError
from mocapstyle.models.model import SHIPPED, Model, read_model, read_tensors, weights_digest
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
        if weights_digest(read_tensors(model)) != model.digest:
            raise MocapError(f"{model.path} is damaged; copy it again or train it again")
        publish(layout.model(model.digest), model.path.read_bytes())
    return model.digest


def is_whole(layout: Layout, encoder: str) -> bool:
    """Whether the index's copy of a trained model still has the weights that it is named after."""
    try:
        return weights_digest(read_tensors(read_model(layout.model(encoder)))) == encoder
    except MocapError:
        return False
