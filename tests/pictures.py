"""Small pictures of text, for the tests of everything around the detector."""

import io

import numpy as np
from PIL import Image, ImageDraw

import gputext


def page(text="Quarterly report\nDue on Monday", size=(280, 100), font_size=28):
    """Black on white, uint8 (H, W)."""
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text((12, 10), text, fill=0, font_size=font_size, spacing=10)
    return np.array(image)


def numbered(number):
    """A picture whose size and text differ from its neighbours'."""
    return page(f"Room {number} of many", (260 + number % 7, 56 + number % 5))


def tiny():
    """Small enough for the emulated GPU."""
    return page("Hello", (72, 40), 18)


def text_of(image, **options):
    """What `detect` gives, to compare with. It must not be empty, since any two such are equal."""
    result = gputext.detect(image, **options)
    assert len(result.lines)
    return result


def encoded(picture, kind="PNG", **options):
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def document(pictures, kind="TIFF", **options):
    first, *rest = map(Image.fromarray, pictures)
    return encoded(first, kind, save_all=True, append_images=rest, **options)


def fill(folder, count):
    """Write `count` numbered pictures, and return their sorted paths."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number:04}.png" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_bytes(encoded(numbered(number)))
    return paths
