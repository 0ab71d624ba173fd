import itertools
import tracemalloc

import numpy as np
import pytest
from by_hand import built, line
from hypothesis import given
from hypothesis import strategies as st

import gputext
from gputext.metrics import Tally, match_area, match_boxes, match_pixels, score_set

SIDE = 6


@st.composite
def box(draw):
    (x0, x1), (y0, y1) = (sorted(draw(st.tuples(*[st.integers(0, SIDE)] * 2))) for _ in "xy")
    return [x0, y0, x1, y1]


boxes = st.lists(box(), max_size=5)


def pixels(*rows):
    return {(y, x) for x0, y0, x1, y1 in rows for y in range(y0, y1) for x in range(x0, x1)}


def painted(rows):
    mask = np.zeros((SIDE, SIDE), bool)
    for y, x in pixels(*rows):
        mask[y, x] = True
    return mask


def best_of_all_pairings(found, wanted, ignore):
    found = [pixels(row) for row in found]
    labels = [pixels(row) for row in wanted] + [set()] * (len(found) - len(wanted))
    excused = [any(2 * len(a & pixels(row)) > len(a) for row in ignore) for a in found]
    tallies = []
    for order in itertools.permutations(labels, len(found)):
        hit = [0 < len(a | b) <= 2 * len(a & b) for a, b in zip(found, order, strict=True)]
        counted = sum(h or not e for h, e in zip(hit, excused, strict=True))
        tallies.append(Tally(sum(hit), counted, len(wanted)))
    return max(tallies, key=lambda tally: (tally.hits, -tally.found))


@given(boxes, boxes, boxes)
def test_boxes_are_paired_as_well_as_by_trying_every_pairing(found, wanted, ignore):
    assert match_boxes(found, wanted, ignore=ignore) == best_of_all_pairings(found, wanted, ignore)


@given(boxes, boxes, boxes)
def test_areas_and_masks_count_the_pixels_outside_ignore_boxes(found, wanted, ignore):
    ours, theirs = pixels(*found) - pixels(*ignore), pixels(*wanted) - pixels(*ignore)
    expected = Tally(len(ours & theirs), len(ours), len(theirs))
    assert match_area(found, wanted, ignore=ignore) == expected
    assert match_pixels(painted(found), painted(wanted), ignore=ignore) == expected


@pytest.mark.parametrize(("width", "hits"), [(49, 0), (50, 1), (200, 1), (201, 0)])
def test_an_overlap_of_exactly_half_is_a_hit(width, hits):
    assert match_boxes([[0, 0, width, 1]], [[0, 0, 100, 1]]).hits == hits


def test_a_box_gives_up_its_best_label_if_that_pairs_one_more():
    found, wanted = [[0, 0, 10, 1], [0, 0, 6, 1]], [[0, 0, 10, 1], [3, 0, 12, 1]]
    assert match_boxes(found, wanted) == Tally(2, 2, 2)


@pytest.mark.parametrize("step", [1, -1])
def test_of_two_rivals_for_a_label_the_ignored_one_gives_way(step):
    found = [[0, 0, 7, 1], [3, 0, 10, 1]][::step]
    assert match_boxes(found, [[0, 0, 10, 1]], ignore=[[0, 0, 4, 1]]) == Tally(1, 1, 1)


def test_finding_nothing_is_perfect_only_if_nothing_was_wanted():
    assert (Tally().precision, Tally().recall, Tally().f) == (1, 1, 1)
    assert Tally(0, 0, 3).f == Tally(0, 3, 0).f == 0


def test_masks_are_left_as_they_were():
    mask = np.ones((2, 2), bool)
    assert match_pixels(mask, mask, ignore=[[-1, -1, 1, 1]]) == Tally(3, 3, 3)
    assert mask.all()


def test_boxes_and_masks_may_be_on_the_device(backend, request):
    xp = np if backend == "numpy" else request.getfixturevalue("cupy")
    xyxy = xp.asarray([[0, 0, 4, 4]], np.int32)
    found = gputext.Boxes(xyxy, *(xp.asarray([value]) for value in (-1, 1.0, 0.0)))
    assert match_boxes(found, xyxy) == Tally(1, 1, 1)
    assert match_area(found, [[0, 0, 2, 4]]) == Tally(8, 16, 8)
    assert match_pixels(xp.asarray(np.eye(3, dtype=bool)), np.ones((3, 3))) == Tally(3, 3, 9)


def test_many_boxes_need_far_less_memory_than_all_their_pairs():
    y, x = np.mgrid[0:2000:20, 0:8000:40].reshape(2, -1)
    words = np.column_stack([x, y, x + 32, y + 14])
    tracemalloc.start()
    tally, area = match_boxes(words + 1, words), match_area(words + 1, words)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (tally, area.hits) == (Tally(20_000, 20_000, 20_000), 20_000 * 31 * 13)
    assert peak < len(words) ** 2 // 10


@pytest.mark.parametrize(
    "rows", [[1, 2, 3, 4], [[1, 2, 3]], [[5, 0, 2, 3]], [[0, 0, 0.4, 0.6]], [[0, 0, np.inf, 1]]]
)
@pytest.mark.parametrize("match", [match_boxes, match_area])
def test_malformed_boxes_are_refused_by_name(match, rows):
    with pytest.raises(gputext.Error, match="wanted must be"):
        match([], rows)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [([[0, 90, 255]], "grey"), ([[0, 1]], "differ in shape"), (np.zeros((1, 3, 3)), "H, W")],
)
def test_what_is_no_matching_mask_is_refused(mask, cause):
    with pytest.raises(gputext.Error, match=cause):
        match_pixels([[True, False, True]], mask)


def corners(rows):
    return [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, y0, x1, y1 in rows]


@given(boxes, boxes, boxes)
def test_boxes_count_the_same_as_polygons(found, wanted, ignore):
    for match in match_boxes, match_area:
        assert match(corners(found), wanted, ignore=ignore) == match(found, wanted, ignore=ignore)


def test_turned_and_bent_text_is_compared_by_its_polygons():
    lines = built(line(100, 100, 45), line(250, 200, 0, 120)).lines
    labels = [polygon + 1 for polygon in lines.polygons()]
    assert match_boxes(lines, labels) == Tally(2, 2, 2)
    assert match_boxes(lines.xyxy, labels).hits == 0
    assert match_area(lines, labels[:1], ignore=[labels[1] - 1]).f == pytest.approx(0.99, abs=0.01)


@pytest.mark.parametrize("label", [[[8, 8, 52, 22]], corners([[8, 8, 52, 22]])])
def test_a_margin_is_a_share_of_the_thickness(label):
    assert match_area([[10, 10, 50, 20]], label, margin=0.2).f == pytest.approx(1)
    assert match_boxes([[10, 10, 50, 20]], label, margin=-0.2).hits == 0


def test_a_set_takes_one_margin_for_all_of_its_images():
    tight, loose, stray = [[10, 10, 50, 20]], [[8, 8, 52, 22]], [[60, 60, 70, 70]]
    figures = score_set([(tight, loose), (tight, loose), (tight + stray, tight, stray)])
    assert (figures.box, figures.box_margin, figures.area_margin) == (1, 0, 0.2)
    assert figures.area == pytest.approx((1 + 1 + 2 * 400 / (400 + 616 + 96)) / 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: match_boxes([], [[(0, 0), (1, 1)]]), "wanted must be polygons"),
        (lambda: match_area([[(0, 0), (1, 1), (np.nan, 0)]], []), "found must be polygons"),
        (lambda: match_boxes([], [], margin=-1), "margin must"),
        (lambda: score_set([]), "nothing to score"),
    ],
)
def test_wrong_polygons_margins_and_sets_are_refused(call, cause):
    with pytest.raises(gputext.Error, match=cause):
        call()
