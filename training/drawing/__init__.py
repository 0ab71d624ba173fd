"""Seeded drawings of text in many scripts, fonts and states of repair, with exact truth.

`Page.truth` lists the lines. A line's polygon is the band around its ink: points along the top
from left to right as the glyphs stand, and as many back along the bottom. The band of a `standing`
column runs downwards, and starts with its right edge. `dark` says whether the fill is darker than
what touches it, and `square` whether the line is Chinese or Japanese.
"""

from collections.abc import Sequence
from pathlib import Path

from training.drawing.chance import Chance
from training.drawing.columns import columns
from training.drawing.comics import comic
from training.drawing.documents import document, screen
from training.drawing.graphs import charts
from training.drawing.handwriting import manuscript
from training.drawing.lookalikes import textless
from training.drawing.overlays import burned_in, crop, giant, watermarked
from training.drawing.page import Page
from training.drawing.pictures import poster, scene, subtitles
from training.drawing.sparse import marked, sparse
from training.drawing.typography import fine_print

# Kinds take turns in this order, so that any run of numbers has the same mixture.
_TURNS = (document, poster, scene, document, screen, document, poster, subtitles, document, scene)
_TURNS += (document, poster, scene, document, screen, document, poster, manuscript, document, scene)
_TURNS += (comic, sparse, watermarked, crop, fine_print, comic, sparse, textless)
_TURNS += (comic, sparse, watermarked, crop, fine_print, giant)
_TURNS += (watermarked, sparse, burned_in, subtitles, manuscript, fine_print, watermarked, scene)
_TURNS += (charts, columns, sparse, crop, charts, columns, fine_print, crop, charts, columns, crop)
_TURNS += (marked, watermarked, marked, columns, marked, burned_in, marked, watermarked, charts)


def name_of(seed: int, number: int) -> str:
    return f"{_TURNS[number % len(_TURNS)].__name__}-{seed}-{number:05}"


def draw(seed: int, number: int, backgrounds: Sequence[Path] = ()) -> Page:
    """Draw one image; the same arguments give the same pixels.

    `backgrounds` are photographs without text. Without them, all backgrounds are made up.
    """
    return _TURNS[number % len(_TURNS)](Chance(f"{seed}/{number}"), backgrounds)
