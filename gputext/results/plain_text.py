"""A page's lines as one text."""

from collections.abc import Sequence


def plain_text(texts: Sequence[str], blocks: Sequence[int], cells: Sequence[int]) -> str:
    """Join lines that have these `Boxes.block` and `Boxes.cell`. Blank ones are left out."""
    lines = [line for line in zip(texts, blocks, cells, strict=True) if line[0].strip()]
    pieces: list[str] = []
    for (text, block, cell), (_, last_block, last_cell) in zip(
        lines, lines[:1] + lines, strict=False
    ):
        if block != last_block:
            between = "\n" if min(cell, last_cell) >= 0 else "\n\n"
        else:
            between = "\n" if cell < 0 else "\t" * (cell - last_cell) or " "
        pieces += between, " ".join(text.splitlines())
    return "".join(pieces[1:])
