"""Charts of many kinds and styles, rendered by Matplotlib."""

import re

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from training.drawing.chance import Chance
from training.drawing.page import Page
from training.drawing.wording import SCRIPTS, words
from training.rendering.truth import Mark, Tracing

_STYLES = ["default"] * 4 + ["ggplot", "bmh", "dark_background", "Solarize_Light2", "grayscale"]
_STYLES += ["seaborn-v0_8-darkgrid", "seaborn-v0_8-whitegrid", "fivethirtyeight"]
_KINDS = ["line", "scatter", "bar", "barh", "hist", "pie", "heat", "log", "box"]
_KINDS += ["groups", "areas", "errors"]
_FONTS = ["DejaVu Sans"] * 3 + ["Liberation Sans", "Liberation Serif", "STIXGeneral"]
_FORMULAS = [r"$\alpha=0.5$", r"$x^2+y^2$", r"$\sigma_{max}$", r"$\Delta t$ (s)", r"$R^2=0.93$"]


def chart(chance: Chance) -> Page:
    width, dpi = chance.randint(600, 860), chance.uniform(72, 130)
    height, columns = chance.randint(320_000, 460_000) // width, 1 + (dpi < 90)
    settings = {"font.family": chance.choice(_FONTS), "font.size": chance.uniform(7.5, 12)}
    with matplotlib.style.context([chance.choice(_STYLES), settings]):
        figure = Figure((width / dpi, height / dpi), dpi)
        figure.subplots_adjust(left=0.16, bottom=0.22, right=0.93, top=0.88, wspace=0.45)
        for axes in figure.subplots(1, columns, squeeze=False).flat:
            _plot(chance, axes)
        return _traced(FigureCanvasAgg(figure))


def _label(chance: Chance, most: int = 3) -> str:
    if most > 1 and chance.maybe(0.12):
        return chance.choice(_FORMULAS)
    found = chance.sample(words(chance, SCRIPTS["english"], 6), chance.randint(1, most))
    return " ".join(found).capitalize()


def _plot(chance: Chance, axes: Axes) -> None:
    count, random = chance.randint(3, 6), chance.array()
    names = [_label(chance, 1) for _ in range(count)]
    amounts = random.uniform(1, 9, count) * chance.choice([0.1, 1, 1, 10, 1000])
    walks = random.normal(size=(chance.randint(10, 60), 3)).cumsum(0) * chance.spread(0.1, 100)
    kind = chance.choice(_KINDS)
    axes.set_title(_label(chance, 4), weight=chance.choice(["normal", "bold"]))
    if kind == "pie":
        axes.pie(amounts + amounts.mean(), labels=names, autopct="%.0f%%")
        return
    axes.set(xlabel=_label(chance), ylabel=_label(chance))
    if kind == "groups":
        series = chance.randint(2, 4)
        for at, heights in enumerate(random.uniform(3, 9, (series, count))):
            axes.bar(np.arange(count) + 0.8 * at / series, heights, 0.8 / series, tick_label=names)
    elif kind == "areas":
        axes.stackplot(range(len(walks)), abs(walks.T))
    elif kind == "errors":
        axes.errorbar(range(count), amounts, amounts.mean() / 5, fmt="o", capsize=4)
    elif kind in ("bar", "barh"):
        bars = getattr(axes, kind)(names, amounts, color=f"C{chance.randrange(6)}")
        axes.bar_label(bars, fmt="%.4g", padding=2)
        axes.tick_params("x", labelrotation=chance.choice([0, 30, 45, 60, 90]) * (kind == "bar"))
    elif kind == "heat":
        cells = random.integers(0, chance.choice([10, 100]), (count, count))
        image = axes.imshow(cells, chance.choice(["viridis", "Blues", "coolwarm"]), aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            ink = "k" if np.mean(image.to_rgba(value)[:3]) > 0.5 else "w"
            axes.text(column, row, value, color=ink, ha="center", va="center")
    elif kind == "box":
        axes.boxplot(walks)
    else:
        for walk in walks.T[: chance.randint(1, 3)]:
            label, marker = _label(chance), chance.choice("os^x+.*D")
            if kind == "hist":
                axes.hist(walk, alpha=0.6, label=label)
            elif kind == "scatter":
                axes.scatter(random.normal(size=len(walk)), walk, marker=marker, label=label)
            elif kind == "log":
                axes.semilogy(10 ** (3 * walk / np.abs(walk).max()), label=label)
            else:
                axes.plot(walk, chance.choice(["-", "--", ":", "-" + marker]), label=label)
        axes.legend(loc=chance.randint(1, 4), frameon=chance.maybe(0.7))
        if chance.maybe(0.5):
            target, arrow = (chance.random(), chance.random()), {"arrowstyle": "->"}
            axes.annotate(_label(chance), target, (0.2, 0.5), "axes fraction", arrowprops=arrow)


def _traced(canvas: FigureCanvasAgg) -> Page:
    """Hold the text back while the rest is drawn, so that one drawing gives both pictures."""
    renderer, calls = canvas.get_renderer(), []
    draw_text = renderer.draw_text
    renderer.draw_text = lambda *given, ismath, mtext: calls.append((*given, ismath))
    canvas.draw()
    bare = np.array(canvas.buffer_rgba())[..., :3]
    for call in calls:
        draw_text(*call)
    tracing = Tracing(np.array(canvas.buffer_rgba())[..., :3], bare)
    for _, x, y, text, font, angle, ismath in calls:
        size = renderer.points_to_pixels(font.get_size_in_points())
        _, height, descent = renderer.get_text_width_height_descent(text, font, ismath)
        marks, left, slack = [], -1.0, 1 + size / 10
        for word in re.finditer(".+" if ismath else r"\S+", text):
            right = renderer.get_text_width_height_descent(text[: word.end()], font, ismath)[0]
            box = left, descent - height - slack, right + slack, descent + slack
            marks.append(Mark(" " + re.sub(r"\\mathdefault|[${}\\]", "", word[0]), box, 0, size))
            left = box[2]
        tracing.add(marks, x, y, angle)
    tracing.ignore_overlaps()
    return tracing.page
