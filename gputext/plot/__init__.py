"""Pictures of results, on the host or the device. All but `overlay` need the extra `plot`.

Where a function takes `image`, that is what `gputext.detect` was given.

>>> import gputext
>>> picture = gputext.plot.contact_sheet(gputext.detect_many("notebooks/samples"))
"""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any

from PIL import Image

from gputext.detection.settings import check_count
from gputext.errors import OptionError
from gputext.plot.panels import panels
from gputext.results.portrait import View, portrait
from gputext.results.rereading import pixels_of
from gputext.results.result import Result, checked, whereabouts
from gputext.results.why import VERDICTS, explanation_of
from gputext.support.extras import require
from gputext.tables import on_host

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["contact_sheet", "overlay", "stages"]

_PANEL = 560, 720  # the most pixels of one stage, across and down
_THUMBNAIL = 240
_MOST_THUMBNAILS = 200
_checked = partial(checked, advice="pass what detect gave")


def overlay(result: Result, image: Any) -> Image.Image:
    """The image, paled, with the mask in red, words in blue and lines in green, at full size.

    >>> import gputext
    >>> image = "notebooks/samples/sign.jpg"
    >>> overlay(gputext.detect(image), image).size
    (720, 480)
    """
    return portrait(result, View.whole(_checked(result)), on_host(pixels_of(result, image)))


def stages(
    result: Result,
    image: Any = None,
    *,
    box: Sequence[int] | None = None,
    plane: int | None = None,
) -> "Figure":
    """The layers, the regions, their verdicts, the pooling and the lines, side by side.

    Args:
        result: One that was found with `explain=True`.
        image: If given, it is the first panel.
        box: Show only this `x0, y0, x1, y1`, enlarged.
        plane: Show only this one of `result.stages`. Without it, the layers and regions are those
            of the plane with most likely lines, and the planes of each size share their verdicts.

    >>> import gputext
    >>> result = gputext.detect("notebooks/samples/poster.png", method="classic", explain=True)
    >>> figure = stages(result, box=(400, 350, 760, 520))
    >>> [axes.get_title("left") for axes in figure.axes[:3]]
    ['Layers', 'Regions', 'Verdicts']
    """
    explanation = explanation_of(_checked(result))
    if plane is not None and plane not in range(len(explanation.stages)):
        raise OptionError(f"plane must be from 0 to {len(explanation.stages) - 1}, not {plane!r}")
    view = _view(result, box).within(*_PANEL, most=16)
    pictures = [] if image is None else [("Image", view.picture(on_host(pixels_of(result, image))))]
    pictures += panels(explanation, view, plane)
    pictures.append(("Lines", portrait(result, view)))
    regions = explanation.regions
    counted = (regions["x0"] < view.x1) & (regions["x1"] > view.x0)
    counted &= (regions["y0"] < view.y1) & (regions["y1"] > view.y0)
    counted &= plane is None or regions["plane"] == plane
    counts = Counter(regions["verdict"][counted])
    legend = {
        f"{name} ({counts[name]:,})": verdict.colour
        for name, verdict in VERDICTS.items()
        if counts[name] or name == "text"
    }
    return _figures().side_by_side(pictures, view, legend)


def contact_sheet(
    results: Iterable[Result], images: Iterable[Any] | None = None, *, columns: int = 4
) -> "Figure":
    """Up to 200 results in a grid: each one's ink and boxes or, given `images`, its overlay.

    A failed result shows its error.

    >>> import gputext
    >>> images = ["notebooks/samples/sign.jpg", "notebooks/samples/receipt.png"]
    >>> len(contact_sheet(gputext.detect_many(images), images).axes)
    2
    """
    check_count("columns", columns)
    if isinstance(images, str | os.PathLike):
        raise OptionError("images must hold one image for each result, such as its source")
    figures, missing = _figures(), object()
    sources = repeat(None) if images is None else iter(images)
    cells: list[tuple[str, str, Image.Image | str]] = []
    for index, result in enumerate(islice(results, _MOST_THUMBNAILS + 1)):
        if (image := next(sources, missing)) is missing:
            raise OptionError("there are fewer images than results: pass one for each")
        source = _checked(result).source
        name = f"{index if source is None else source}{whereabouts(result)}"
        if result.error:
            cells.append((name, "failed", f"{type(result.error).__name__}: {result.error}"))
            continue
        view = View.whole(result).within(_THUMBNAIL, _THUMBNAIL, most=4)
        pixels = None if image is None else on_host(pixels_of(result, image))
        picture = portrait(result, view, pixels)
        counts = (f"{level} {len(getattr(result, level))}" for level in result.levels[:2])
        cells.append((name, ", ".join(counts), picture))
    if not 1 <= len(cells) <= _MOST_THUMBNAILS:
        raise OptionError(f"a sheet holds 1 to {_MOST_THUMBNAILS} results: pass a slice of them")
    return figures.thumbnails(cells, min(columns, len(cells)), _THUMBNAIL)


def _figures() -> Any:
    require("matplotlib", "plot")
    from gputext.plot import figures

    return figures


def _view(result: Result, box: Sequence[int] | None) -> View:
    whole = View.whole(result)
    if box is None:
        return whole
    x0, y0, x1, y1 = map(int, box)
    view = View(max(x0, 0), max(y0, 0), min(x1, whole.x1), min(y1, whole.y1))
    if view.x0 >= view.x1 or view.y0 >= view.y1:
        raise OptionError(f"box must be x0, y0, x1, y1 within the image's {whole.x1} x {whole.y1}")
    return view
