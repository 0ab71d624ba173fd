"""How often the default gets a simple picture wrong: loses its text, turns it, or inverts it.

All but the comics are drawn here, otherwise than anything that is fitted on. The watermarks lie
over scikit-image's photographs.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont
from tqdm import tqdm

import gputext
from bench.cases.dice import Dice
from bench.speed.measuring import print_table
from gputext.metrics import match_pixels
from training.drawing.comics import comic
from training.drawing.fonts import path_of

_PHOTOGRAPHS = "astronaut", "chelsea", "coffee", "rocket", "camera", "brick"
_TURNED = 2  # degrees
_RIGHT_MASK = 0.8  # pixel F
_FOUND = 0.5  # of a watermark's ink that lies in the boxes of lines


def lettering(dice: Dice, text: str, styles: str, size: int, margin: int) -> np.ndarray:
    """The cover of some text, from 0 to 1, with a margin around its ink."""
    font = ImageFont.truetype(path_of(dice.font(styles, size, size).face), size)
    sheet = Image.new("L", (size * (len(text) + 2), 3 * size))
    ImageDraw.Draw(sheet).text((size, size), text, 255, font)
    return np.pad(np.asarray(sheet.crop(sheet.getbbox())), margin) / 255


def painted(cover: np.ndarray, ink: object = 0, paper: object = 255) -> np.ndarray:
    mixed = np.multiply(cover[..., None], ink) + np.multiply(1 - cover[..., None], paper)
    return mixed.round().astype(np.uint8)


def _digits(dice: Dice, count: int) -> str:
    return "".join(dice.choices("0123456789", k=count))


def short_line_is_turned(dice: Dice) -> bool:
    groups = " ".join(_digits(dice, dice.randint(2, 5)) for _ in range(dice.randint(1, 4)))
    text, styles = dice.choice(
        [(groups, "sans serif mono"), (dice.chinese(dice.randint(2, 8)), "chinese")]
    )
    result = gputext.detect(
        painted(lettering(dice, text, styles, dice.randint(14, 48), dice.randint(4, 60)))
    )
    return bool(np.abs([result.rotation, *result.lines.angle]).max() >= _TURNED)


def comic_is_turned(dice: Dice) -> bool:
    return abs(gputext.detect(comic(dice, ()).pixels).rotation) > 45


def small_number_is_lost(dice: Dice) -> bool:
    text, size = _digits(dice, dice.randint(2, 7)), dice.randint(11, 16)
    cover = lettering(dice, text, "sans serif mono bold", size, dice.randint(3, 60))
    return not len(gputext.detect(painted(cover)).lines)


def tight_crop_is_wrong(dice: Dice, mode: str = "page") -> bool:
    word = dice.choice([str.upper, str.title, str.lower])(max(dice.word(), dice.word(), key=len))
    cover, paper = lettering(dice, word, "sans serif bold", dice.randint(20, 90), 0), dice.colour()
    result = gputext.detect(painted(cover, dice.against(paper), paper), mode=mode)
    return match_pixels(result.mask, cover > 0.5).f < _RIGHT_MASK


def watermark_is_lost(dice: Dice) -> bool:
    picture = Image.fromarray(getattr(skimage.data, dice.choice(_PHOTOGRAPHS))()).convert("RGB")
    word = dice.choice([str.upper, str.title])(max(dice.word(), dice.word(), key=len))
    mark = Image.fromarray(np.uint8(255 * lettering(dice, word, "sans bold", 120, 0)))
    mark.thumbnail((round(picture.width * dice.uniform(0.5, 0.9)), picture.height // 3))
    mark = mark.rotate(dice.choice([0, 0, 20]), Image.Resampling.BICUBIC, expand=True)
    cover = Image.new("L", picture.size)
    cover.paste(
        mark, [dice.randint(0, max(a - b, 0)) for a, b in zip(picture.size, mark.size, strict=True)]
    )
    opacity = np.asarray(cover) / 255 * dice.uniform(0.3, 0.5)
    boxed = Image.new("1", picture.size)
    for outline in gputext.detect(painted(opacity, 255, np.asarray(picture))).lines.polygons():
        ImageDraw.Draw(boxed).polygon(outline.ravel().tolist(), 1)
    return np.asarray(boxed)[np.asarray(cover) > 127].mean() < _FOUND


FAULTS: dict[str, Callable[[Dice], bool]] = {
    "A short level line of digits or Chinese is turned by 2° or more": short_line_is_turned,
    "An upright page of comics is turned": comic_is_turned,
    "A black number of 11 to 16 pixels gives no line": small_number_is_lost,
    "A word with no margin has a wrong mask": tight_crop_is_wrong,
    'The same with `mode="line"`': partial(tight_crop_is_wrong, mode="line"),
    "A large white watermark, 30 to 50% opaque, is lost": watermark_is_lost,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.simple", description=__doc__)
    parser.add_argument("--limit", type=int, default=500, help="pictures a row (%(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rows = []
    for name, fault in tqdm(FAULTS.items(), leave=False, disable=None):
        wrong = [fault(Dice(f"simple/{args.seed}/{number}")) for number in range(args.limit)]
        rows.append((name, f"{np.mean(wrong):.1%}"))
    print_table(["Fault", "Share"], rows)


if __name__ == "__main__":
    main()
