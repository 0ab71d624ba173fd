"""Turned and bent text: its polygons, crops, coverage, and the way back from a resized copy."""

import pickle

import numpy as np
import pytest
import shapely
from by_hand import HEIGHT, built, length_of, line
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import gputext
from gputext import Boxes, Result
from gputext.results.contents import Contents
from gputext.results.rescaling import rescaled

LENGTH = length_of()
(LEVEL_CROP,) = built(line(200, 150)).crops()
TURNS = [(0, 0), (90, 0), (180, 0), (-90, 0), (8, 0), (45, 0), (-135, 0), (0, 70), (120, -100)]
any_turn = pytest.mark.parametrize(("angle", "bend"), TURNS)

bands = st.lists(
    st.tuples(
        st.floats(-20, 220),
        st.floats(-20, 120),
        st.floats(60, 200),
        st.floats(4, 18),
        st.just(0) | st.floats(-350, 350),
        st.floats(-179, 180),
    ),
    max_size=5,
)


def of_bands(rows):
    rows = np.array(rows, np.float32).reshape(-1, 6)
    whole = np.zeros(len(rows), np.int32)
    return Boxes(whole[:, None].repeat(4, 1), whole, whole + 0.5, rows[:, 5], rows[:, :5])


def paragraph(angle, gap=26, **options):
    """Three lines, so close that their upright boxes overlap once they are turned."""
    step = gap * 1j * np.exp(1j * np.radians(angle))
    places = 200 + 150j + step * np.array([-1, 0, 1])
    return built(*(line(at.real, at.imag, angle) for at in places), **options)


def darkness(ink):
    return int((255 - ink).sum())


def likeness(crop, other):
    """The intersection over union of two crops' ink, at their best offset."""
    one, two = crop < 128, other < 128
    common = ndimage.correlate(np.pad(one, 4).astype(float), two.astype(float), mode="constant")
    return common.max() / (one.sum() + two.sum() - common.max())


@pytest.mark.parametrize(
    ("angle", "standing", "corners"),
    [
        (0, False, [(138, 140), (262, 140), (262, 160), (138, 160)]),
        (180, False, [(262, 160), (138, 160), (138, 140), (262, 140)]),
        (90, False, [(210, 88), (210, 212), (190, 212), (190, 88)]),
        (90, True, [(190, 88), (210, 88), (210, 212), (190, 212)]),
    ],
)
def test_corners_go_clockwise_from_the_top_left_as_the_text_is_read(angle, standing, corners):
    lines = built(line(200, 150, angle, standing=standing)).lines
    assert_array_equal(lines.corners, np.float32([corners]), strict=True)
    assert_array_equal(lines.polygons(), lines.corners, strict=True)


@any_turn
def test_polygons_hold_the_ink_and_little_else(angle, bend):
    result = built(line(200, 150, angle, bend))
    y, x = np.nonzero(result.mask)
    polygon = shapely.Polygon(result.lines.polygons()[0])
    assert shapely.contains_xy(polygon.buffer(1.5), x + 0.5, y + 0.5).all()
    assert polygon.area == pytest.approx(LENGTH * HEIGHT, rel=0.01)
    rectangle = shapely.Polygon(result.lines.corners[0])
    assert rectangle.buffer(0.01).contains(polygon)
    assert rectangle.area == pytest.approx(polygon.minimum_rotated_rectangle.area, rel=0.02)


@given(bands)
def test_coverage_is_the_area_of_the_polygons_within_the_image(rows):
    lines, none = of_bands(rows), of_bands([])
    union = shapely.union_all([shapely.Polygon(points) for points in lines.polygons()])
    inside = union & shapely.box(0, 0, 200, 100)
    coverage = Result(Contents((100, 200), lines, none, none)).coverage
    # Each row of pixels is measured along its middle.
    assert coverage * 20_000 == pytest.approx(inside.area, abs=1 + inside.length / 2)


@any_turn
def test_coverage_does_not_depend_on_the_angle(angle, bend):
    coverage = built(line(200, 150, angle, bend)).coverage
    assert coverage == pytest.approx(LENGTH * HEIGHT / (300 * 400), rel=0.01)


@pytest.mark.parametrize("angle", [0, 10, -30, 60, 90, 100])
def test_boxes_without_bands_get_them_from_their_angle(angle):
    true = of_bands([(200, 150, 180, 24, 0, angle)])
    xyxy = np.hstack([true.corners.min(1), true.corners.max(1)]).round().astype(np.int32)
    plain = Boxes(xyxy, true.parent, true.score, true.angle)
    assert_allclose(plain.band, true.band, atol=1.5)


def test_without_blocks_each_line_is_one():
    full = paragraph(0)
    levels = (
        Boxes(b.xyxy, b.parent, b.score, b.angle) for b in (full.lines, full.words, full.chars)
    )
    result = Result(Contents(full.shape, *levels))
    assert_array_equal(result.blocks.xyxy, full.lines.xyxy)
    assert result.lines.block.tolist() == [0, 1, 2]
    assert result.chars.block.tolist() == [0] * 7 + [1] * 7 + [2] * 7
    assert (result.rotation, result.score) == (0, 0.9)


@any_turn
def test_crops_are_level_the_right_way_up_and_unbent(angle, bend):
    result = built(line(200, 150, angle, bend))
    image = np.dstack([result.ink(), np.full(result.shape, 200, np.uint8), result.ink()])
    (crop,), (coloured,) = result.crops(), result.crops("lines", 5, image)
    assert crop.shape == pytest.approx((HEIGHT, LENGTH), abs=5)
    assert coloured.shape == (HEIGHT + 10, LENGTH + 10, 3)
    assert (coloured[..., 1] == 200).all()
    assert min(likeness(crop, LEVEL_CROP), likeness(coloured[..., 0], LEVEL_CROP)) > 0.75
    if angle % 90 == bend == 0:
        assert_array_equal(crop, LEVEL_CROP)
        assert_array_equal(coloured[5:-5, 5:-5, 0], LEVEL_CROP)


@pytest.mark.parametrize("angle", [90, 100, 180])
def test_a_standing_column_stays_standing(angle):
    upright = built(line(200, 150, 90, standing=True))
    x0, y0, x1, y1 = upright.lines.xyxy[0]
    (crop,) = built(line(200, 150, angle, standing=True)).crops()
    assert likeness(crop, upright.ink()[y0:y1, x0:x1]) > 0.75


@pytest.mark.parametrize("angle", [0, 20, 45, -110])
@pytest.mark.parametrize(("level", "glyphs"), [("lines", 7), ("chars", 1), ("blocks", 21)])
def test_a_crop_holds_none_of_its_neighbours(angle, level, glyphs):
    for crop in paragraph(angle, gap=22).crops(level, margin=2):
        assert ndimage.label(crop < 128)[1] == glyphs
        assert darkness(crop) == pytest.approx(glyphs * darkness(LEVEL_CROP) / 7, rel=0.08)


def test_ink_that_reaches_into_a_neighbours_box_stays_with_its_own_line():
    ink = np.full((50, 40), 255, np.uint8)
    ink[5:30, 5:8] = ink[5:8, 5:30] = ink[22:45, 24:27] = ink[42:45, 2:27] = 0
    xyxy, zeros = np.int32([[5, 5, 30, 30], [2, 22, 27, 45]]), np.zeros(2, np.float32)
    levels = (Boxes(xyxy, np.int32(parent), zeros, zeros) for parent in ([-1, -1], [0, 1], [0, 1]))
    upper, lower = Result(Contents(ink.shape, *levels, ink == 0, ink)).crops()
    assert [(crop == 0).sum() for crop in (upper, lower)] == [141, 135]


def test_a_crop_at_the_edge_of_the_image_keeps_its_margin():
    result = built(line(LENGTH / 2, HEIGHT / 2))
    (crop,) = result.crops(margin=6, image=Image.fromarray(result.ink()))
    assert_array_equal(crop, np.pad(result.ink()[: HEIGHT + 6, : LENGTH + 6], (6, 0), "edge"))
    with pytest.raises(gputext.Error, match="pass the one of 400 x 300"):
        result.crops(image=np.zeros((9, 9)))


@pytest.mark.parametrize("quarters", [-1, 0, 1, 2])
def test_a_quarter_turn_is_undone_exactly(quarters):
    result = paragraph(90 * quarters, rotation=90 * quarters)
    assert_array_equal(result.ink(upright=True), np.rot90(result.ink(), quarters))


@pytest.mark.parametrize("angle", [3, -40, 150])
def test_any_turn_is_undone_and_nothing_is_cut(angle):
    result = built(line(70, 55, angle), shape=(110, 700), rotation=angle)
    upright = result.ink(upright=True)
    assert darkness(upright) == pytest.approx(darkness(result.ink()), rel=0.05)
    x0, y0, x1, y1 = Image.fromarray(upright < 128).getbbox()
    assert likeness(upright[y0:y1, x0:x1], LEVEL_CROP) > 0.75


@pytest.mark.parametrize("which", [[True, False, True], [2, 0], np.array([0, -1]), np.s_[::2]])
def test_a_selection_is_the_result_of_those_lines_alone(which):
    lines = line(100, 60, 30), line(100, 86, 30), line(300, 200, -70, 40)
    chosen = built(*lines, blocks=[0, 0, 1]).select(which)
    alone = built(*lines[::2], blocks=[0, 1])
    assert_array_equal(chosen.mask, alone.mask)
    assert_array_equal(chosen.ink(), alone.ink())
    assert (chosen.coverage, chosen.source, chosen.score) == (alone.coverage, "drawn.png", 0.9)
    for level in ("blocks", "lines", "words", "chars"):
        for column in ("xyxy", "parent", "block", "band"):
            got, wanted = (getattr(getattr(each, level), column) for each in (chosen, alone))
            assert_allclose(got, wanted, atol=0.01, strict=True)


def test_a_blur_around_the_ink_goes_with_its_line():
    result = built(line(100, 50), line(100, 200))
    result._found.ink = ink = ndimage.uniform_filter(result.ink(), 11)
    assert_array_equal(result.select([1]).ink()[100:], ink[100:])
    assert (result.select([1]).ink()[:100] == 255).all()


def test_selecting_all_or_nothing():
    result = paragraph(10)
    assert result.select(result.lines.score > 0) == result
    none = result.select([])
    assert (len(none.blocks), len(none.chars), none.coverage, none.score) == (0, 0, 0, 0)
    assert (none.ink() == 255).all()
    assert len(result.lines) == 3


@pytest.mark.parametrize("which", [[True], [3], [0.5], [[0]], True, "all", None])
def test_a_wrong_selection_is_refused(which):
    with pytest.raises(gputext.Error, match="a mask of the 3 lines"):
        paragraph(0).select(which)


@any_turn
def test_the_removal_mask_covers_an_outline_and_a_shadow(angle, bend):
    result = built(line(200, 150, angle, bend, size=2), line(60, 20, words=[4], size=0.5))
    heading = result.select([0]).mask
    outline = ndimage.distance_transform_edt(~heading) <= 4
    assert result.removal_mask()[outline | np.roll(outline, (4, 4), (0, 1))].all()
    assert (
        ndimage.distance_transform_cdt(~result.mask)[:30, :90][
            result.removal_mask()[:30, :90]
        ].max()
        == 2
    )


@any_turn
@pytest.mark.parametrize("shape", [(900, 1200), (701, 935), (144, 400), (300, 200)])
def test_bands_follow_the_image_to_another_size(angle, bend, shape):
    small = built(line(200, 150, angle, bend), rotation=angle)
    large = Result(rescaled(small._found, shape))
    factors = shape[1] / 400, shape[0] / 300
    true = shapely.Polygon(small.lines.polygons()[0] * factors)
    moved = shapely.Polygon(large.lines.polygons()[0])
    assert moved.buffer(0.6).contains(true)
    assert moved.area < (2 if bend else 1.15) * true.area  # a stretched arc is no arc
    direction = np.exp(1j * np.radians(angle))
    wanted = np.degrees(np.arctan2(direction.imag * factors[1], direction.real * factors[0]))
    assert large.rotation == pytest.approx(wanted, abs=0.1)
    assert large.lines.angle[0] == pytest.approx(wanted, abs=8 if bend else 0.1)


def test_a_device_result_gives_the_same_on_the_device(cupy):
    lines = line(40, 40, 30, 20, words=[3]), line(100, 40, 90, words=[2])
    there, here = (built(*lines, shape=(80, 130), rotation=30, xp=xp) for xp in (cupy, np))
    for read in (
        lambda result: result.words.corners,
        lambda result: result.lines.polygons()[0],
        lambda result: result.ink(upright=True),
        lambda result: result.crops("words", 1, result.ink())[0],
        lambda result: result.removal_mask(),
        lambda result: result.select(result.lines.angle > 45).mask,
        lambda result: result.select([1]).blocks.band,
        lambda result: rescaled(result._found, (160, 260)).lines.band,
        lambda result: rescaled(result._found, (40, 130)).lines.band,
    ):
        assert_array_equal(read(there).get(), read(here), strict=True)
    assert pickle.loads(pickle.dumps(there)) == here
    assert there.coverage == here.coverage


def test_within_keeps_the_lines_that_lie_mostly_in_some_boxes():
    result = built(line(100, 50), line(300, 50), line(100, 150))
    assert result.within([0, 0, 200, 300]) == result.select([0, 2])
    assert result.within([[-9, -9, 290.5, 100], [0, 140, 99, 160]]) == result.select([0])
    assert result.within([[0, 140, 90, 160], [90, 140, 130, 160]]) == result.select([2])
    assert result.within(result.lines[1:]) == result.select([1, 2])
    assert result.within([]) == result.select([])
    for wrong in [9, 0, 3, 5], [0, 0, np.nan, 5], [[1, 2, 3]], "left", None:
        with pytest.raises(gputext.Error, match="boxes must have"):
            result.within(wrong)
