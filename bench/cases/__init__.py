"""Seeded drawings of the inputs that text finders get wrong, with exact truth."""

from collections.abc import Callable
from types import ModuleType

from bench.cases import (
    backgrounds,
    crossed,
    files,
    glyphs,
    hazards,
    layouts,
    marks,
    pictures,
    screens,
    turned,
)
from bench.cases.canvas import Canvas
from bench.cases.dice import Dice


def _kinds(*modules: ModuleType) -> dict[str, Callable[[Dice], Canvas]]:
    """Every public function of these modules draws one kind."""
    return {
        name.replace("_", "-"): function
        for module in modules
        for name, function in vars(module).items()
        if getattr(function, "__module__", None) == module.__name__ and not name.startswith("_")
    }


# The first two sets redraw the folders of their names in tests/.
SETS = {
    "cases": _kinds(backgrounds, files, glyphs, layouts, pictures, screens),
    "reported": _kinds(crossed, marks, turned),
    "hazards": _kinds(hazards),
}
KINDS = SETS["cases"] | SETS["reported"] | SETS["hazards"]


def draw(kind: str, variation: int = 0, seed: int = 0) -> Canvas:
    """Draw one case; the same arguments and installed fonts give the same pixels."""
    return KINDS[kind](Dice(f"{seed}/{kind}/{variation}"))
