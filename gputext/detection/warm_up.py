"""Runs each method in each of its ways on a small picture, so that all its loops are compiled."""

import itertools
from typing import get_args

from PIL import Image, ImageDraw

from gputext.detection.api import detect
from gputext.detection.settings import METHODS
from gputext.found import Mode, Order
from gputext.methods.classic import Classic

_METHODS = (*METHODS.values(), Classic(scale=1))


def warm_up(backend: str) -> None:
    """Compile all that a detection can need on this backend."""
    page = Image.new("RGB", (400, 140), "ivory")
    words = "Open house on Sunday,\nfrom ten until four.\nBring a friend!"
    ImageDraw.Draw(page).text((12, 12), words, "navy", font_size=32)
    for method, image, mode, order in itertools.product(
        _METHODS, (page, page.convert("L")), get_args(Mode), get_args(Order)
    ):
        detect(image, method=method, mode=mode, order=order, backend=backend, explain=True)
    detect(page, backend=backend, quick=True)
