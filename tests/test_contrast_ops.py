"""Each pixel operation of the contrast method, on each backend, against a plain reference."""

from itertools import pairwise
from types import SimpleNamespace

import contrast_reference as reference
import numpy as np
import pytest
from scipy import ndimage
from small_images import host

from gputext.backends import choose
from gputext.backends.columns import (
    BEAD_COLUMNS,
    CORE,
    FINE_BITS,
    LIGHT,
    MARGIN,
    MOST_ACTIVE,
    RIBBON_ROWS,
    RULED,
    Column,
    Ink,
    Layer,
    Outline,
    Patch,
    Picture,
    Plane,
    Region,
    Sides,
    Strip,
)
from gputext.backends.protocol import Network
from gputext.found import raster_starts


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


def row_of(values, columns):
    return [int(values[column.name]) for column in columns]


@pytest.fixture
def engine(backend):
    return choose(backend)


def test_pyramids(engine):
    images = [*batch(0), np.random.default_rng(0).integers(0, 256, (161, 487, 3), np.uint8)]
    pyramids, wanted = engine.contrast.pyramids(engine.load(images)), planes_of(images)
    pixels, planes = host(pyramids.pixels), host(pyramids.planes)
    assert wanted[-1][1] == 5
    for plane, (image, number, level, channel) in zip(planes, wanted, strict=True):
        assert plane[[Plane.image, Plane.level, Plane.channel]].tolist() == [image, number, channel]
        y, x = np.indices(plane[[Plane.height, Plane.width]])
        found = pixels[plane[Plane.start] + y * plane[Plane.stride] + x]
        assert found.tolist() == level[channel].tolist()
    firsts = np.flatnonzero(planes[:, Plane.level] == 0)
    assert pyramids.pictures[:, Picture.plane].tolist() == firsts.tolist()


@pytest.mark.parametrize(
    ("seed", "settings"), [(0, (16, 16, 48)), (1, (40, 4, 6)), (2, (0, 0, 128)), (3, (5, 3, 2))]
)
def test_local_layers(engine, seed, settings):
    images = batch(seed)
    pyramids = engine.contrast.pyramids(engine.load(images))
    found = engine.classic.arrays(engine.contrast.local_layers(pyramids, *settings))
    for layers, (*_, level, channel) in zip(found, planes_of(images), strict=True):
        assert layers.tolist() == reference.layers(level, *settings)[channel].tolist()


@pytest.mark.parametrize("seed", range(2))
def test_side_sums_and_outline_sums(engine, seed):
    images, pixels = batch(seed), engine.contrast
    planes, pyramids = planes_of(images), pixels.pyramids(engine.load(images))
    labels, regions = engine.label(pixels.local_layers(pyramids, 16, 12, 48))
    maps, wanted = engine.download(engine.region_maps(labels)), []
    for row, region in enumerate(regions.tolist()):
        *_, level, channel = planes[region[Region.plane]]
        mask, light = maps[region[Region.plane]] == row, region[Region.layer] == LIGHT
        wanted.append(reference.region_sums(level[channel], mask, light))
    found = pixels.side_sums(pyramids, labels, len(regions))
    assert found.tolist() == [row_of(sums, Sides) for sums in wanted]

    rows = np.flatnonzero(np.random.default_rng(seed).random(len(regions)) < 0.7)
    assert len(rows) > 50
    found = pixels.outline_sums(pyramids, labels, regions, engine.xp.asarray(rows))
    assert found.tolist() == [row_of(wanted[row], Outline) for row in rows]


def any_network(rng, xp):
    """It has odd and even widths, both strides, and weights that drive values to the limit."""
    convolutions, layers, packed, rows, inputs = [], [], [], RIBBON_ROWS, 1
    for width, height, stride, outputs in [
        (4, 4, 2, 16),
        (3, 3, 2, 32),
        (2, 5, 2, 112),
        (5, 1, 1, 16),
    ]:
        weights = rng.integers(-MOST_ACTIVE, MOST_ACTIVE, (outputs, width, height, inputs))
        weights //= 1 if inputs == 1 else 12
        convolutions.append((weights, rng.integers(-50_000, 50_000, outputs), stride))
        sizes = {"width": width, "height": height, "stride": stride, "outputs": outputs}
        firsts = {
            "weights": sum(map(len, packed)),
            "biases": sum(row[Layer.outputs] for row in layers),
        }
        layers.append(row_of(sizes | firsts | {"rows": rows, "inputs": inputs}, Layer))
        packed.append(weights.reshape(outputs, -1, 2).transpose(1, 0, 2).ravel())
        rows, inputs = (rows - height) // stride + 1, outputs
    biases = np.concatenate([biases for _, biases, _ in convolutions])
    tables = xp.asarray(np.concatenate(packed), np.int16), xp.asarray(biases, np.int32)
    return convolutions, Network(np.array(layers), *tables)


def test_sample_beads(engine):
    rng, up = np.random.default_rng(0), engine.xp.asarray
    image = scribble(rng, 40, 50, colour=False)
    pyramids = engine.contrast.pyramids(engine.load([image]))
    patches = np.zeros((60, len(Patch)), np.int64)
    patches[:, Patch.x : Patch.dx] = rng.integers(-9 << FINE_BITS, 55 << FINE_BITS, (60, 2))
    patches[:, Patch.dx : Patch.middle] = rng.integers(-90_000, 90_000, (60, 2))
    patches[:, Patch.middle :] = rng.integers([0, -600], [256, 600], (60, 2))
    _, x, y, dx, dy, middle, gain = patches.T[..., None, None]
    i, j = np.ogrid[:BEAD_COLUMNS, :RIBBON_ROWS]
    across = ((x + i * dx - j * dy) >> 8).clip(0, 256 * 49 - 1) / 256
    down = ((y + i * dy + j * dx) >> 8).clip(0, 256 * 39 - 1) / 256
    values = np.floor(256 * ndimage.map_coordinates(image, [down, across], float, order=1))
    wanted = ((values - 256 * middle) * gain // 65_536).clip(-127, 127)
    np.testing.assert_array_equal(host(engine.contrast.sample_beads(pyramids, up(patches))), wanted)
    assert (abs(wanted) < 127).mean() > 0.5


def test_read_ribbons(engine):
    rng, up = np.random.default_rng(0), engine.xp.asarray
    convolutions, network = any_network(rng, engine.xp)
    starts = np.cumsum([0, 5, 1, 60, 2, *[1] * 50])
    ribbons = rng.integers(-127, 128, (starts[-1], BEAD_COLUMNS, RIBBON_ROWS), np.int8)
    wanted = [reference.read_ribbon(convolutions, ribbons[a:b]) for a, b in pairwise(starts)]
    found = host(engine.contrast.read_ribbons(network, up(ribbons), up(starts)))
    np.testing.assert_array_equal(found, np.concatenate(wanted).astype(np.int16), strict=True)
    assert (found.min(), found.max()) == (-MOST_ACTIVE, MOST_ACTIVE)
    assert (abs(found) < MOST_ACTIVE).mean() > 0.5
    assert engine.contrast.read_ribbons(network, up(ribbons[:0]), up(starts[:1])).shape == (0, 16)


def any_strip(rng, image, shape, first):
    """Level, or turned and bent; often over the border, and with radii of up to 80."""
    strip = SimpleNamespace(image=image, first=first, level=rng.integers(2))
    strip.height, strip.width = rng.integers(
        [shape[0] // 3 + 1, shape[1] // 2 + 1], np.add(shape, 8)
    )
    strip.red, strip.green, strip.blue = rng.integers(20, 150, 3) * rng.choice([1, 1, 1, -1])
    strip.offset = 255 * max(-strip.red - strip.green - strip.blue, 0) + rng.integers(-2000, 2000)
    strip.start, strip.end = np.sort(rng.choice(strip.width + 1, 2, replace=False))
    strip.core0, strip.core1 = np.sort(rng.choice(strip.height + 1, 2, replace=False))
    radii = rng.choice([0, 2, 3, 4, 7, 31, 45, 80], 3)
    strip.paper_radius, strip.ink_radius, strip.letter_radius = radii
    strip.near_share, strip.least_share = rng.integers(0, 257, 2)
    strip.threshold, strip.rule_length = rng.integers([20, 1], [200, 45])
    strip.faint, strip.bridge, strip.gain = rng.integers([0, 0, 16], [30, 50, 33])

    columns, along = np.empty((strip.width, len(Column)), np.int64), np.arange(strip.width)
    angle = (rng.uniform(-0.5, 1.6) + rng.uniform(-0.01, 0.01) * along) * (not strip.level)
    left, top = rng.integers(-4, 6, 2) + 0.5
    for column, values in [
        (Column.x, left + np.cos(angle).cumsum()),
        (Column.y, top + np.sin(angle).cumsum()),
        (Column.dx, -np.sin(angle)),
        (Column.dy, np.cos(angle)),
    ]:
        columns[:, column] = values * (1 << FINE_BITS)
    return strip, columns


def cut_strips(engine, images, lines, columns):
    table = np.array([row_of(vars(strip), Strip) for strip in lines], np.int64)
    table, up = table.reshape(-1, len(Strip)), engine.xp.asarray
    sizes = table[:, [Strip.width, Strip.height]]
    return engine.contrast.cut_strips(engine.load(images), up(table), sizes, up(columns))


@pytest.mark.parametrize("seed", range(4))
def test_strips_are_cut_measured_and_painted(engine, seed):
    rng, images, pixels = np.random.default_rng(seed), batch(seed), engine.contrast
    lines, columns = [], np.empty((0, len(Column)), np.int64)
    for image in [*[0] * 8, *[1] * 5, 2, 3, 4, 5]:
        strip, own = any_strip(rng, image, images[image].shape[:2], len(columns))
        lines, columns = [*lines, strip], np.concatenate([columns, own])
    strips, layers, contrasts = cut_strips(engine, images, lines, columns)
    labels, parts = engine.label(layers)
    assert set(parts[:, Region.layer].tolist()) == {CORE, MARGIN, RULED}
    kept = rng.random(len(parts)) < 0.6

    starts, sums = raster_starts([image.shape for image in images]), []
    mask, grey = np.zeros(starts[-1], bool), np.full(starts[-1], 255, np.uint8)
    found = engine.classic.arrays(layers), contrasts.tolist(), map(host, engine.region_maps(labels))
    for strip, found_layers, found_contrast, rows in zip(lines, *found, strict=True):
        depth = reference.depths(images[strip.image], strip, columns)
        shade, contrast = reference.shades_and_contrast(depth, strip)
        wanted = reference.strip_layers(shade, strip)
        assert (found_contrast, found_layers.tolist()) == (contrast, wanted.tolist())
        y, x = reference.places(strip, columns)
        for row in np.unique(rows[rows >= 0]):
            sums.append(row_of(reference.part_sums(rows == row, wanted, depth, y, x), Ink))
        at, own = (
            starts[strip.image] + y * images[strip.image].shape[1] + x,
            kept[rows] & (rows >= 0),
        )
        mask[at[own]] = True
        shown = reference.shown(shade, wanted > 0, own, strip) & (shade > 0)
        np.minimum.at(grey, at[shown], 255 - (shade[shown] * strip.gain // 16).clip(0, 255))
    assert pixels.measure_parts(strips, labels, len(parts)).tolist() == sums
    assert pixels.paint_mask(strips, labels, engine.xp.asarray(kept)).tolist() == mask.tolist()
    assert pixels.paint_ink(strips, labels, engine.xp.asarray(kept)).tolist() == grey.tolist()


def test_no_strips_paint_a_blank_page(engine):
    images, pixels = batch(0), engine.contrast
    strips, layers, contrasts = cut_strips(engine, images, [], np.empty((0, len(Column)), np.int64))
    labels, parts = engine.label(layers)
    assert len(parts) == len(contrasts) == len(pixels.measure_parts(strips, labels, 0)) == 0
    assert not host(pixels.paint_mask(strips, labels, engine.xp.zeros(0, bool))).any()
    assert host(pixels.paint_ink(strips, labels, engine.xp.zeros(0, bool))).min() == 255
