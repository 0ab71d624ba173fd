"""On a page of print the network is spared many chains, and nothing is lost by that."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw
from small_images import lettering

from gputext import Contrast, detect
from gputext.fitting.labels import Example
from gputext.fitting.teaching import work_until
from gputext.methods.contrast.measures import NeedMeasure
from gputext.methods.contrast.model import shipped
from gputext.trees import EVIDENCE
from training import needs

READS_ALL = replace(shipped(), trees=shipped().trees | {"need": shipped().trees["need"][:0]})


def printed():
    """Twenty lines, a white heading on black, and a page number on its own."""
    image = Image.new("L", (640, 720), 255)
    pen = ImageDraw.Draw(image)
    words = ["Quick", "brown", "dogs", "jump", "over", "86", "lazy", "foxes", "and", "go", "home"]
    for line in range(20):
        pen.text((30, 90 + 27 * line), " ".join(np.roll(words, line)), 0, font_size=20)
    pen.rectangle((20, 20, 620, 70), 0)
    pen.text((40, 28), "Annual report", 255, font_size=30)
    pen.text((310, 670), "27", 0, font_size=20)
    return np.array(image)


def work_on(pixels, model):
    return work_until(model, "page", Example(pixels, [], False, None))


def test_a_page_of_print_needs_fewer_beads_and_keeps_its_words():
    spared, full = (
        work_on(printed(), model).ribbons.starts[-1] for model in (shipped(), READS_ALL)
    )
    assert spared < 0.9 * full
    found, wanted = (
        detect(printed(), method=Contrast(model=each), backend="numpy")
        for each in (None, READS_ALL)
    )
    assert len(found.lines) == len(wanted.lines) == 22
    assert len(found.words) == len(wanted.words)
    assert (found.mask != wanted.mask).sum() < 0.02 * wanted.mask.sum()


def test_where_there_is_little_level_text_every_chain_is_read():
    refuses = shipped().trees["need"][:1].copy()
    refuses[:, refuses.shape[1] // 2 :] = -1
    model = replace(shipped(), trees=shipped().trees | {"need": refuses})
    few, many = (len(work_on(printed(), each).ribbons.rows) for each in (model, READS_ALL))
    assert few < many / 4
    for image in (lettering(), np.rot90(printed()).copy()):
        rows = [work_on(image, each).ribbons.rows.tolist() for each in (model, READS_ALL)]
        assert rows[0] == rows[1] != []


def test_the_lesson_wants_the_chains_that_the_lines_rest_on():
    measures, answers, weights = needs.lesson_of(work_on(printed(), READS_ALL))
    asked = weights[~answers] > 0
    wanted = (weights[answers] > weights[~answers])[asked]
    evidence = measures[answers, NeedMeasure.chain][asked]
    assert 22 <= wanted.sum() < len(wanted) / 2
    assert evidence[wanted].mean() > evidence[~wanted].mean() + EVIDENCE
