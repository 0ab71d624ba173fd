"""Adapts the shipped decisions to one kind of image, from their errors on labelled ones."""

import os
from typing import Any, NamedTuple

import numpy as np

from gputext.detection.api import detect
from gputext.detection.settings import check_choice
from gputext.errors import LabelError
from gputext.fitting import boosting, datasets, last_layer
from gputext.fitting.boosting import TrainingSet
from gputext.fitting.datasets import Level
from gputext.fitting.labels import Example, Label
from gputext.fitting.sampling import logits_of, samples_from
from gputext.formats.atomic import replacing
from gputext.methods.contrast import Contrast
from gputext.methods.contrast.context import EVEN
from gputext.methods.contrast.model import Model, shipped
from gputext.support.extras import require
from gputext.tables import Array

FEWEST, MOST = 4, 1000  # images; of more, so many are drawn

# Decisions that are adapted together. A longer line needs both a join and a gap that is no end,
# and text that was missed must pass every decision on its way.
_ADAPTED = ("map", "text_kernel", "line"), ("end", "join"), ("component",), ("space",), ("line",)
_HELD_OUT = 4  # one image in so many
_TREES, _RATE, _FEWEST_ROWS = 40, 0.15, 10
_NOISE = 0.005  # by which one figure may fall, if the other rises by more
_LEAST_AREA = 0.1  # an F-measure below which labels and findings have nothing to do with each other
_NO_GAIN = "That is worse, so the model is left as it was shipped. More images may help."


class Fit(NamedTuple):
    """The `model`, and the F-features of `box` and `area` on the images that were held out.

    If `after` is worse than `before`, the adapted model is dropped, and `model` is the shipped one.
    """

    model: Model
    level: Level
    fitted_on: int
    held_out: int
    before: dict[str, float]
    after: dict[str, float]

    def __str__(self) -> str:
        head = f"Fitted on {self.fitted_on} images. On the {self.level} of {self.held_out} others:"
        rows = (
            f"  {name:4} {self.before[name]:.3f} -> {self.after[name]:.3f}" for name in self.before
        )
        return "\n".join([head, *rows, *[_NO_GAIN] * _is_worse(self.before, self.after)])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model for `Contrast(model=path)`: integers in NumPy's .npz format."""
        with replacing(path) as file:
            self.model.save(file)


def fit(data: str | os.PathLike[str], *, level: Level | None = None, seed: int = 0) -> Fit:
    """Adapt the default method to labelled images. Needs the extra `fit`.

    Args:
        data: A COCO file, or a folder with `images/NAME.png` and `boxes/NAME.json`, which lists
            `{"box": [x0, y0, x1, y1]}` or `{"polygon": [[x, y], ...]}`.
        level: Whether the labels are "lines" or "words". By default their shapes and text tell.
        seed: Decides which quarter of the images is held out.

    Raises:
        LabelError: The labels are missing, malformed, or not where the images have text.

    >>> import gputext
    >>> gputext.fit("notebooks/samples")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    gputext.errors.LabelError: notebooks/samples has no images/: it needs ...
    """
    require("lightgbm", "fit")
    labelled = datasets.find_labelled(data)
    if len(labelled) < FEWEST:
        raise LabelError(
            f"{data} has {len(labelled)} images: give at least {FEWEST}, and better 20"
        )
    level = level or datasets.level_of(labelled)
    check_choice("level", level, ("lines", "words"))
    drawn = np.random.default_rng(seed).permutation(len(labelled))[:MOST]
    examples = [datasets.load(labelled[index], level) for index in drawn]
    held_out = examples[: len(examples) // _HELD_OUT]
    taught = examples[len(examples) // _HELD_OUT :]

    model = shipped()
    best = _figures(model, taught, level)
    if best["area"] < _LEAST_AREA:
        raise LabelError(
            f"{data}: the labels are not where any text is found. Check that each belongs to its "
            "image, and that a box is [x0, y0, x1, y1], or in COCO [x, y, width, height]"
        )
    for decisions in _ADAPTED:
        tried = model
        for decision in decisions:
            tried = _adapted(tried, decision, taught, seed)
        figures = _figures(tried, taught, level)
        if sum(figures.values()) > sum(best.values()):
            model, best = tried, figures
    before, after = (_figures(each, held_out, level) for each in (shipped(), model))
    model = shipped() if _is_worse(before, after) else model
    return Fit(model, level, len(taught), len(held_out), before, after)


def _is_worse(before: dict[str, float], after: dict[str, float]) -> bool:
    gains = [after[name] - before[name] for name in before]
    return sum(gains) < 0 or min(gains) < -_NOISE


def _adapted(model: Model, decision: str, examples: list[Example], seed: int) -> Model:
    if decision == "map":
        return last_layer.adjusted(model, examples, seed)
    samples = TrainingSet.of([samples_from(model, decision, example) for example in examples])
    samples = TrainingSet(*(column[samples.weights > 0] for column in samples))
    if len(samples.targets) < 2 * _FEWEST_ROWS:
        return model
    start = logits_of(model.trees[decision], samples.features) - EVEN * (decision == "text_kernel")
    options = {"objective": _steady_loss, "lambda_l2": 0, "min_data_in_leaf": _FEWEST_ROWS}
    trees, expected = boosting.grow(samples, _TREES, _RATE, start, seed=seed, **options)
    return model.with_more_trees(decision, trees, expected)


def _steady_loss(log_odds: Array, data: Any) -> tuple[Array, Array]:
    """The logistic loss's slope, and its greatest curvature in place of the true one.

    LightGBM's own learns nothing if all targets are the same, and stalls where the shipped trees
    are sure and wrong, since the true curvature is nearly 0 there.
    """
    weights = data.get_weight()
    weights = np.ones(len(log_odds)) if weights is None else weights
    return weights * (1 / (1 + np.exp(-log_odds)) - data.get_label()), weights / 4


def _figures(model: Model, examples: list[Example], level: Level) -> dict[str, float]:
    from gputext.metrics import score_set  # it needs SciPy and Shapely, which `fit` brings

    def compared(example: Example) -> tuple[list[Array], ...]:
        result = detect(example.pixels, method=Contrast(model=model), backend="numpy", keep=())
        lines = example.lines
        labels = lines if level == "lines" else [word for line in lines for word in line.words]
        wanted, ignored = (
            [_outline(each) for each in labels if each.ignore == flag] for flag in (False, True)
        )
        return getattr(result, level).polygons(), wanted, ignored

    figures = score_set(map(compared, examples))
    return {"box": figures.box, "area": figures.area}


def _outline(label: Label) -> Array:
    return np.vstack([label.top, label.bottom[::-1]])
