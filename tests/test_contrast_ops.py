"""Each pixel operation of the contrast method, on each backend, against a plain reference."""

from types import SimpleNamespace

import contrast_reference as reference
import numpy as np
import pytest
from scipy import ndimage

from gputext.backends import choose
from gputext.backends.plans import CLIPPED, LIGHT, MARGIN_SAMPLES, OUTLINE_SUMS, WHOLE
from gputext.found import raster_starts
from gputext.tables import Table


def scribble(rng, height, width, colour):
    """Bars and rules of any colour on grainy paper, with a patch of noise."""
    image = rng.integers(200, 206, (height, width, 3))
    for _ in range(2 + (height + width) // 8):
        y, x = rng.integers(0, [height, width])
        down, across = rng.permutation([rng.integers(1, 5), rng.integers(1, 70)])
        image[y : y + down, x : x + across] = rng.integers(0, 256, 3)
    image[:9, :9] = rng.integers(0, 256, image[:9, :9].shape)
    return np.ascontiguousarray(image if colour else image[..., 0], np.uint8)


def batch(seed):
    rng = np.random.default_rng(seed)
    shapes = [(37, 101), (64, 32), (1, 70), (33, 1), (1, 1), (2, 3)]
    return [scribble(rng, *shape, (seed + i) % 2 == 0) for i, shape in enumerate(shapes)]


def planes_of(images):
    """For each plane of the plan: its image, its level's number, the level, and its channel."""
    return [
        (index, number, level, channel)
        for index, image in enumerate(images)
        for number, level in enumerate(reference.pyramid(image))
        for channel in range(len(level))
    ]


def table_of(engine, rows):
    names = vars(rows[0])
    return Table(**{n: engine.xp.asarray([int(getattr(r, n)) for r in rows]) for n in names})


def rows_of(table, *names):
    return list(zip(*(getattr(table, name).tolist() for name in names), strict=True))


@pytest.fixture
def engine(backend):
    return choose(backend)


def test_pyramids_reach_past_the_fifth_level(engine):
    images = [*batch(0), np.random.default_rng(0).integers(0, 256, (321, 967), np.uint8)]
    pyramids, plan = engine.pyramids(engine.load(images))
    planes = planes_of(images)
    assert rows_of(plan, "image", "level", "channel", "channels", "height", "width") == [
        (index, number, channel, *level.shape) for index, number, level, channel in planes
    ]
    assert planes[-1][1] == 6
    for found, (*_, level, channel) in zip(engine.arrays(pyramids.planes), planes, strict=True):
        assert found.tolist() == level[channel].tolist()


@pytest.mark.parametrize(
    ("seed", "settings"), [(0, (16, 16, 48)), (1, (40, 4, 6)), (2, (0, 0, 128)), (3, (5, 3, 2))]
)
def test_local_layers(engine, seed, settings):
    images = batch(seed)
    pyramids, _ = engine.pyramids(engine.load(images))
    found = engine.arrays(engine.local_layers(pyramids, *settings))
    for layers, (*_, level, channel) in zip(found, planes_of(images), strict=True):
        assert layers.tolist() == reference.layers(level, *settings)[channel].tolist()


@pytest.mark.parametrize("seed", range(2))
def test_outline_sums_and_side_steps(engine, seed):
    images = batch(seed)
    planes = planes_of(images)
    pyramids, _ = engine.pyramids(engine.load(images))
    labels, regions = engine.label(engine.local_layers(pyramids, 16, 12, 48))
    maps = engine.download(engine.region_maps(labels))
    rows = np.random.default_rng(seed).permutation(len(regions))[: len(regions) * 2 // 3]
    sums = engine.outline_sums(pyramids, labels, len(regions), engine.xp.asarray(rows))
    sides = rows_of(engine.side_steps(pyramids, labels, len(regions)), "sides", "step", "step2")
    kinds = rows_of(regions, "plane", "layer")
    assert len(rows) > 50
    for row, found in zip(rows, rows_of(sums, *OUTLINE_SUMS), strict=True):
        plane, layer = kinds[row]
        region = *planes[plane][2:], maps[plane] == row, layer == LIGHT
        wanted = reference.outline_sums(*region)
        assert found == tuple(wanted[name] for name in OUTLINE_SUMS)
        wanted = reference.outline_sums(*region, sides_only=True)
        assert sides[row] == (wanted["sides"], wanted["step"], wanted["step2"])


def test_margins(engine):
    rng, images = np.random.default_rng(0), batch(0)
    bands, wanted = [], []
    for plane, (_, number, level, channel) in 8 * [*enumerate(planes_of(images))]:
        if channel:
            continue
        u0, u1 = np.sort(rng.integers(-9, 110, 2))
        above, below, slope, contrast = rng.integers([-9, 0, -300, 1], [30, 70, 300, 400])
        vertical = rng.integers(2)
        bands.append(
            SimpleNamespace(
                **{"plane": plane, "vertical": vertical, "u0": u0, "u1": u1, "above": above},
                **{"below": below, "slope": slope, "contrast": contrast},
            )
        )
        u = u0 + (u1 - u0) * np.arange(1, 2 * MARGIN_SAMPLES, 2) // (2 * MARGIN_SAMPLES)
        v = np.array([[above], [below]]) + (slope * (2 * u - u0 - u1) + 1024) // 2048
        y, x = np.array(np.broadcast_arrays(*((u, v) if vertical else (v, u)))) >> number
        colours = level[:, y.clip(0, level.shape[1] - 1), x.clip(0, level.shape[2] - 1)]
        differences = (2 * abs(np.diff(colours, axis=axis)).sum(0) for axis in (1, 2))
        wanted.append(tuple(np.minimum(each, contrast).sum() for each in differences))
    pyramids, _ = engine.pyramids(engine.load(images))
    assert rows_of(engine.margins(pyramids, table_of(engine, bands)), "across", "along") == wanted


def any_strip(rng, image, plane, shape):
    """Level, slanted or vertical, often over the border, and with radii of up to 80."""
    strip = SimpleNamespace(image=image, plane=plane, vertical=rng.integers(2))
    across, along = shape[::-1] if strip.vertical else shape
    strip.left = rng.integers(along // 4 + 1)
    strip.width = along - strip.left - rng.integers(along // 4 + 1)
    strip.top, strip.height = rng.integers([-6, 1], [across // 2 + 1, across + 8])
    strip.slope, strip.pivot = rng.integers(-280, 280) * rng.integers(2), rng.integers(2 * along)
    strip.w0, strip.w1, strip.w2 = rng.integers([100, -90, -90], [300, 90, 90])
    strip.w0 *= rng.choice([1, 1, 1, -1])
    strip.offset = 255 * max(-strip.w0, 0) + rng.integers(-2000, 2000)
    strip.paper_radius, strip.ink_radius = rng.choice([0, 2, 3, 7, 31, 32, 45, 80], 2)
    strip.floor, strip.dimming = rng.integers(1, 200), rng.choice([0, 60, 1 << 16])
    strip.threshold, strip.rule_length = rng.integers([20, 1], [200, 45])
    strip.band0, strip.rule_from, strip.band1 = np.sort(rng.integers(0, strip.height + 1, 3))
    strip.faint0, strip.faint1 = rng.integers([0, strip.height // 2], [3, strip.height + 2])
    strip.faint, strip.bridge, strip.gain = rng.integers([0, 0, 16], [30, 50, 33])
    return strip


@pytest.mark.parametrize("seed", range(3))
def test_strips_are_cut_measured_and_painted(engine, seed):
    rng, images = np.random.default_rng(seed), batch(seed)
    shapes, planes = [image.shape[:2] for image in images], planes_of(images)
    firsts = [plane for plane, (_, number, _, c) in enumerate(planes) if number == c == 0]
    lines = [any_strip(rng, i, firsts[i], shapes[i]) for i in [*[0] * 6, *[1] * 4, 2, 3, 4, 5]]
    table = table_of(engine, lines)
    strips, layers = engine.cut_strips(engine.pyramids(engine.load(images))[0], table)
    labels, parts = engine.label(layers)
    fate = rng.integers(0, 3, len(parts))
    painting = strips, labels, engine.xp.asarray(fate), shapes
    mask, boxes = engine.paint_parts(*painting)
    grey = engine.paint_ink(*painting, table)
    sums = rows_of(engine.measure_parts(strips, labels, len(parts)), "inner", "peak", "tops")
    boxes = rows_of(boxes, "x0", "y0", "x1", "y1")

    starts, row = raster_starts(shapes), 0
    wanted_mask, wanted_grey = np.zeros(starts[-1], bool), np.full(starts[-1], 255, np.uint8)
    cut = zip(lines, engine.arrays(strips.shade), engine.arrays(layers), strict=True)
    for strip, found_shade, found_ink in cut:
        shade, ink = reference.shade_and_ink(planes[strip.plane][2], strip)
        assert found_shade.tolist() == shade.tolist()
        assert found_ink.tolist() == ink.tolist()
        y, x = reference.places(strip)
        in_band, painted = np.zeros((2, *ink.shape), bool)
        in_band[strip.band0 : strip.band1] = True
        bare = ~np.pad(ink, [(1, 0), (0, 0)])[:-1]
        numbers, count = ndimage.label(ink, np.ones((3, 3)))
        for part in (numbers == number + 1 for number in range(count)):
            assert sums[row] == (in_band[part].sum(), shade[part].max(), bare[part].sum())
            own = part & ((fate[row] == WHOLE) | (fate[row] == CLIPPED) & in_band)
            if own.any():
                assert boxes[row] == (
                    x[own].min(),
                    y[own].min(),
                    x[own].max() + 1,
                    y[own].max() + 1,
                )
            painted |= own
            row += 1
        at = starts[strip.image] + y * shapes[strip.image][1] + x
        wanted_mask[at[painted]] = True
        shown = reference.shown(shade, ink, painted, strip) & (shade > 0)
        np.minimum.at(wanted_grey, at[shown], 255 - (shade[shown] * strip.gain // 16).clip(0, 255))
    assert row == len(parts) > 20
    assert mask.tolist() == wanted_mask.tolist()
    assert grey.tolist() == wanted_grey.tolist()
