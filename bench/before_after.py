"""Draw the README's picture: samples above, and what the default finds in them below."""

from pathlib import Path

from PIL import Image, ImageOps

import gputext
from gputext.results.portrait import View, portrait

ROOT = Path(__file__).parents[1]
SAMPLES = "poster.png", "sign.jpg", "screenshot.png"
HEIGHT, GAP = 240, 10


def main() -> None:
    columns = []
    for name in SAMPLES:
        image = Image.open(ROOT / "notebooks" / "samples" / name)
        result = gputext.detect(image)
        view = View.whole(result).within(image.width, HEIGHT)
        pair = image.resize(view.size, Image.Resampling.LANCZOS), portrait(result, view)
        columns.append([ImageOps.expand(each, 1, "silver") for each in pair])

    width = sum(before.width + GAP for before, _ in columns) + GAP
    sheet, left = Image.new("RGB", (width, 2 * (HEIGHT + 2) + 3 * GAP), "white"), GAP
    for before, after in columns:
        sheet.paste(before, (left, GAP))
        sheet.paste(after, (left, before.height + 2 * GAP))
        left += before.width + GAP
    path = ROOT / "docs" / "images" / "before-after.png"
    path.parent.mkdir(exist_ok=True)
    sheet.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4).save(path, optimize=True)


if __name__ == "__main__":
    main()
