"""Draw every humanoid of some folders, to check the mappings by eye: `python -m tests.contact_sheet OUT.png DIR...`.

Each cell shows one take of a file: its own skeleton from the front and the side, and then the canonical pose.
"""

import math
import sys
from pathlib import Path

from mocapstyle.errors import FileError
from mocapstyle.formats import is_animation
from mocapstyle.images.draw import new_figure, save_figure
from mocapstyle.loading import AnimationFile
from mocapstyle.motion.vectors import evenly
from mocapstyle.operations.inspection_plots import draw_character

COLUMNS = 5
TAKES_A_FILE = 2


def draw_sheet(paths, output):
    cells = []
    for path in paths:
        try:
            file = AnimationFile(path, {})
            takes = file.mapped.takes
        except FileError as error:
            print(f"{path.name}: {error}")
            continue
        for take in (takes[index] for index in evenly(0, len(takes) - 1, min(len(takes), TAKES_A_FILE))):
            cells += [(path, take, character) for character in file.characters(take).values()]
    rows = math.ceil(len(cells) / COLUMNS)
    figure = new_figure(width=4 * COLUMNS, height=1.3 * rows)
    panels = figure.subplots(rows, 2 * COLUMNS, squeeze=False).reshape(-1, 2)
    for axes in panels.ravel():
        axes.set_axis_off()
    for (source, canonical), (path, take, character) in zip(panels, cells, strict=False):
        draw_character(source, canonical, take, character, len(character.motion) // 2)
        source.set_title(f"{path.name[-30:]} {character.up}", fontsize=8)
        canonical.set_title(take.name[-30:], fontsize=8)
    save_figure(figure, output)


if __name__ == "__main__":
    files = [path for folder in sys.argv[2:] for path in sorted(Path(folder).rglob("*")) if is_animation(path.name)]
    draw_sheet(files, Path(sys.argv[1]))
