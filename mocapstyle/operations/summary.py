"""What an index holds."""

from mocapstyle.models.weights import stock_enabled
from mocapstyle.motion.timing import FPS
from mocapstyle.operations.context import Context
from mocapstyle.results import Info, Skipped
from mocapstyle.store.catalog import FORMAT, read_settings
from mocapstyle.store.encoders import encoder_model
from mocapstyle.store.labels import read_taught
from mocapstyle.store.plan import read_known

SHIPPED_TERMS = "trained on CMU Graphics Lab (free for any use) and ACCAD, Ohio State University (CC BY 3.0) motion"
STOCK_TERMS = (
    "style, emotion and action taggers and the gait LSTM also learnt from research-only, CC BY-NC and CC BY-SA data; "
    "set MOCAPSTYLE_STOCK=off to leave them out"
)


def info(context: Context) -> Info:
    with context.catalog.reading() as db:
        known, settings, taught = read_known(db), read_settings(db), read_taught(db)
        labels = db.execute("SELECT count(*) FROM labels").fetchone()[0]
    clips = [clip for clip in known.clips if not clip.missing]
    used = {clip.folder for clip in clips}
    model = encoder_model(context.layout, str(settings.get("encoder", "")))
    origin = f"trained by you for {model.kind}" if settings.get("encoder") else SHIPPED_TERMS
    return Info(
        index=str(context.folder),
        format=FORMAT,
        clips=len(clips),
        seconds=round(sum(clip.length for clip in clips) / FPS, 1),
        bytes=sum(path.stat().st_size for path in (context.catalog.path, *context.layout.files())),
        folders=[folder.path for folder in known.folders if folder.whole or folder.id in used],
        offline=[folder.path for folder in known.folders if folder.offline],
        skipped=[Skipped(each.path, each.reason) for each in known.refusals],
        missing=[clip.path for clip in known.clips if clip.missing],
        labels=labels,
        taught=taught,
        model={"id": model.id, "form": str(model.form), "window": model.window, "origin": origin},
        stock=STOCK_TERMS if stock_enabled() else "left out",
    )
