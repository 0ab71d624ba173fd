"""Seeded drawings of the inputs that text finders get wrong, with exact truth."""

from collections.abc import Callable

from bench.cases import backgrounds, files, glyphs, layouts, pictures, screens
from bench.cases.canvas import Canvas
from bench.cases.dice import Dice

# Every public function of these modules draws one kind.
KINDS: dict[str, Callable[[Dice], Canvas]] = {
    name.replace("_", "-"): function
    for module in (backgrounds, files, glyphs, layouts, pictures, screens)
    for name, function in vars(module).items()
    if getattr(function, "__module__", None) == module.__name__ and not name.startswith("_")
}


def draw(kind: str, variation: int = 0, seed: int = 0) -> Canvas:
    """Draw one case; the same arguments and installed fonts give the same pixels."""
    return KINDS[kind](Dice(f"{seed}/{kind}/{variation}"))
