"""Pictures in a grid, with titles and a legend. Needs the extra `plot`."""

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from gputext.results.portrait import View

_DPI = 100
_AS_IT_IS: dict[str, Any] = {"parse_math": False, "usetex": False}  # a $ in a name is no formula


class Sheet(Figure):
    """Shows itself in a notebook, though pyplot, and its global state, never hear of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def side_by_side(
    pictures: Sequence[tuple[str, Image.Image]], view: View, legend: Mapping[str, str]
) -> Figure:
    """Pictures of one view, with the input's coordinates on their axes."""
    width, height = view.size
    columns = 3 if width < 2.5 * height else 2
    rows, wide = -(-len(pictures) // columns), columns * (max(width, 330) + 15) + 50
    across = min(wide // 250, len(legend))
    high = rows * (height + 40) + 22 * -(-len(legend) // across) + 45
    figure = Sheet((wide / _DPI, high / _DPI), _DPI, layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True).ravel()
    for axes, (title, picture) in zip(grid, pictures, strict=False):
        axes.imshow(picture.convert("RGB"), extent=(view.x0, view.x1, view.y1, view.y0))
        axes.set_title(title, loc="left", fontsize=11)
        axes.tick_params(labelsize=8, colors="0.4")
        axes.spines[:].set_color("0.7")
    for axes in grid[len(pictures) :]:
        axes.remove()
    patches = [Patch(facecolor=colour, label=label) for label, colour in legend.items()]
    figure.legend(handles=patches, loc="outside lower center", ncols=across, frameon=False)
    return figure


def thumbnails(
    cells: Sequence[tuple[str, str, Image.Image | str]], columns: int, side: int
) -> Figure:
    """Each picture, or the complaint that takes its place, over its name and a note."""
    tallest = max(side if isinstance(each, str) else each.height for *_, each in cells)
    step_x, step_y, room = side + 16, tallest + 52, side // 8
    wide, high = columns * step_x, -(-len(cells) // columns) * step_y
    figure = Sheet((wide / _DPI, high / _DPI), _DPI)

    def write(x: int, y: int, text: str, colour: str) -> None:
        figure.text(x / wide, y / high, text, color=colour, size=9, va="top", **_AS_IT_IS)

    for index, (name, note, picture) in enumerate(cells):
        left, bottom = index % columns * step_x + 8, high - (index // columns + 1) * step_y + 44
        axes = figure.add_axes((left / wide, bottom / high, side / wide, tallest / high))
        axes.set(xticks=[], yticks=[], anchor="SW", facecolor="#fde8e8")
        axes.spines[:].set_color("0.7")
        if isinstance(picture, str):
            complaint = textwrap.fill(_drawable(picture), room - 2, max_lines=12)
            write(left + 8, bottom + tallest - 8, complaint, "#c00000")
        else:
            axes.imshow(picture)
        name = _drawable(name)
        write(left, bottom - 5, name if len(name) <= room else f"…{name[1 - room :]}", "black")
        write(left, bottom - 21, note, "0.4")
    return figure


def _drawable(text: str) -> str:
    """With escapes for what the font cannot draw."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return "".join(
        sign if sign.isprintable() and font.get_char_index(ord(sign)) else ascii(sign)[1:-1]
        for sign in text
    )
