"""Random lines in one language and font."""

from dataclasses import dataclass, replace
from typing import Self

from training.drawing import wording
from training.drawing.chance import Chance
from training.drawing.fonts import characters, faces
from training.drawing.glyphs import Font
from training.drawing.strips import Piece, Strip, space_of, standing, typeset
from training.drawing.wording import SCRIPTS, Script


def any_script(chance: Chance) -> Script:
    return chance.pick({script: script.share for script in SCRIPTS.values()})


def any_font(chance: Chance, style: str, size: float, *, shaped: bool = False) -> Font:
    """One of a style's faces; only Latin styles are kerned, tracked or stretched at random."""
    face, size = chance.choice(faces(style)), round(size)
    scale = 1 if size > 44 or chance.maybe(0.2) else 3 if size < 14 else 2
    if shaped or style in ("hand", "segments") or (style == "display" and chance.maybe(0.5)):
        return Font(face, size, min(scale, 2))
    tracking = chance.choice([0, 0, 0, 0, chance.uniform(-0.04, 0.1)])
    stretch = chance.uniform(0.7, 1.25) if chance.maybe(0.12) else 1
    return Font(face, size, scale, tracking, shaped=False, stretch=stretch)


@dataclass(frozen=True)
class Writer:
    """Draws its words from a small stock, so that few have to be rendered."""

    chance: Chance
    script: Script
    font: Font
    stock: list[str]
    marks: float = 0.15  # the share of words with punctuation
    figures: float = 0.06

    @classmethod
    def of(cls, chance: Chance, size: float, script: Script | None = None, style: str = "") -> Self:
        """A writer in any script. `style` counts only for the Latin alphabet."""
        script = script or any_script(chance)
        style = style if style and script.style == "text" else script.style
        size = max(size, 10) if script.height > 1 else size
        font = any_font(chance, style, size, shaped=script.shaped)
        known, stock = characters(font.face), []
        while not stock:
            stock = [word for word in wording.words(chance, script, 32) if known.issuperset(word)]
        if not script.shaped and chance.maybe(0.45 if style == "display" else 0.12):
            stock = [word.upper() for word in stock if known.issuperset(word.upper())] or stock
        return cls(chance, script, font, stock, chance.choice([0.03, 0.12, 0.2, 0.35]))

    @property
    def size(self) -> int:
        return self.font.size

    def with_font(self, **changes: object) -> Self:
        return replace(self, font=replace(self.font, **changes))

    def resized(self, size: float) -> Self:
        return replace(self, font=self.font.resized(size))

    def word(self) -> str:
        chance = self.chance
        if chance.maybe(self.figures):
            return wording.figure(chance)
        word = chance.choice(self.stock)
        if chance.maybe(self.marks):
            marked = wording.punctuated(chance, word, self.script)
            return marked if characters(self.font.face).issuperset(marked) else word
        return word

    def pieces(self, width: float, most: int = 99) -> list[Piece]:
        """Up to `most` words that fit a width; one at least, cut short if need be."""
        gap, pieces, misses = space_of(self.font), [], 0
        width += gap * self.script.spaced
        while misses < 3 and len(pieces) < most:
            spaced = self.script.spaced or self.chance.maybe(0.04 if self.script.square else 0.25)
            piece = Piece(self.word(), self.font, gap * spaced)
            if piece.advance <= width:
                pieces.append(piece)
                width -= piece.advance
            else:
                misses += 1
        while not pieces and piece.advance > width and len(piece.text) > 1:
            piece = piece._replace(text=piece.text[: len(piece.text) * 2 // 3])
        return pieces or [piece]

    def set(self, pieces: list[Piece]) -> Strip:
        script = self.script
        square = script.square and any(max(piece.text) > "\u3000" for piece in pieces)
        rtl = script.rtl and any("\u0590" < max(piece.text) < "\u0700" for piece in pieces)
        return typeset(pieces, rtl=rtl, square=square, spaced=script.spaced)

    def line(self, width: float, most: int = 99) -> Strip:
        return self.set(self.pieces(width, most))

    def label(self, width: float) -> Strip:
        return self.line(width, self.chance.choice([1, 1, 2, 2, 3]))

    def column(self, height: float) -> Strip:
        """Upright characters, one below the other."""
        pitch = self.chance.choice([1, 1.05, 1.1, 1.25])
        count = max(int(height / pitch / self.size), 1)
        return standing("".join(self.chance.choices(self.stock, k=count))[:count], self.font, pitch)
