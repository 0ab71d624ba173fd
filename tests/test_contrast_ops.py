"""Each pixel operation of the contrast method, on each backend, against a plain reference."""

from types import SimpleNamespace

import contrast_reference as reference
import numpy as np
import pytest
from scipy import ndimage
from small_images import host

from gputext.backends import choose
from gputext.backends.columns import (
    BLANK,
    BODY,
    CELL_VALUES,
    FINE_BITS,
    MARGIN,
    MOST_ACTIVE,
    MOST_HALF,
    OUTSIDE,
    RULED,
    TILE_CELLS,
    CellColumn,
    Column,
    Conv,
    Crop,
    Ink,
    Picture,
    Plane,
    Region,
    Strided,
)
from gputext.backends.protocol import Network
from gputext.found import raster_starts
from gputext.tables import NONE

COVERS = np.random.default_rng(0).integers(-127, 128, (9, TILE_CELLS, TILE_CELLS, 16), np.int8)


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
    assert wanted[-1][1] == 6
    for plane, (image, number, level, channel) in zip(planes, wanted, strict=True):
        assert plane[[Plane.image, Plane.level, Plane.channel]].tolist() == [image, number, channel]
        y, x = np.indices(plane[[Plane.height, Plane.width]])
        found = pixels[plane[Plane.start] + y * plane[Plane.stride] + x]
        assert found.tolist() == level[channel].tolist()
    firsts = np.flatnonzero(planes[:, Plane.level] == 0)
    assert pyramids.pictures[:, Picture.plane].tolist() == firsts.tolist()


@pytest.mark.parametrize("gain", [1, 16, 128])
def test_fill_cells(engine, gain):
    images = batch(gain)
    levels, pyramids = (
        [*map(reference.pyramid, images)],
        engine.contrast.pyramids(engine.load(images)),
    )
    tiles = [
        (0, index, level, column, row)
        for index, image in enumerate(images)
        for level in range(-1, 3)
        for row, column in np.ndindex(
            *np.ceil(np.divide(image.shape[:2], 32 * 2.0**level)).astype(int)
        )
    ]
    cells, contrasts = engine.contrast.fill_cells(pyramids, engine.xp.asarray(tiles), gain)
    for (_, image, level, column, row), found, contrast in zip(
        tiles, host(cells), contrasts.tolist(), strict=True
    ):
        places = np.ndindex(TILE_CELLS, TILE_CELLS)
        wanted = np.array(
            [
                reference.cell(levels[image], level, 8 * row + y, 8 * column + x, gain)
                for y, x in places
            ]
        )
        assert found.reshape(wanted.shape).tolist() == wanted.tolist()
        assert contrast == abs(wanted[:, :24] - BLANK).max()


def test_sample_scaled_crops(engine):
    rng, images = np.random.default_rng(0), batch(0)
    table = rng.integers(
        [NONE, 0, -999, -999, -9000, -9000, *[0] * 3, *[-30_000] * 3],
        [len(images), 4, 20_000, 9000, 9000, 9000, *[65_000] * 3, *[30_000] * 3],
        (12 * TILE_CELLS, len(CellColumn)),
    )
    table[::2, CellColumn.grey_gain :] //= 100
    cells = engine.xp.zeros((12, TILE_CELLS, TILE_CELLS, CELL_VALUES), np.int8) + np.int8(BLANK)
    pyramids = engine.contrast.pyramids(engine.load(images))
    engine.contrast.sample_scaled_crops(pyramids, engine.xp.asarray(table), cells)
    for row, found in zip(table, host(cells).swapaxes(1, 2).reshape(-1, 8, 32), strict=True):
        column = SimpleNamespace(**dict(zip(CellColumn.__members__, row, strict=True)))
        column.means, column.gains, wanted = row[6:9], row[9:], np.full((8, 32), BLANK)
        levels = reference.pyramid(images[column.image])
        for channel in range(len(levels[1]) * (column.image != NONE)):
            values, outside = reference.scaled_crop_values(levels, column, channel)
            wanted[:, 12 + 4 * channel if channel else 0 :][:, : values.size // 8] = values.reshape(
                8, -1
            )
            wanted[:, OUTSIDE] += 3 * outside.reshape(8, -1).sum(1) * (channel == 0)
        assert found.tolist() == wanted.tolist()


def test_threshold(engine):
    images, signs = batch(1), [1, -1, 0, 1, 1, -1]
    canvas = engine.contrast.canvas(np.array([image.shape[1::-1] for image in images]))
    pyramids = engine.contrast.pyramids(engine.load(images))
    engine.contrast.threshold(pyramids, engine.xp.asarray(signs), 20, canvas.planes)
    for image, sign, found in zip(images, signs, engine.classic.arrays(canvas.planes), strict=True):
        levels, (y, x) = reference.pyramid(image), np.indices(image.shape[:2])
        assert (
            found.tolist()
            == (sign * (levels[4][0, y // 16, x // 16] - levels[0][0]) >= 20).tolist()
        )


def any_network(rng, xp):
    """It has both sizes and strides, every side, and weights that drive values to their limits."""
    layers, shapes, weights = [], [(TILE_CELLS, CELL_VALUES)], []
    for source, onto, size, stride, outputs, least in [
        (0, 0, 3, 1, 16, 0),
        (1, 0, 3, 2, 48, 0),
        (2, 0, 3, 2, 48, 0),
        (3, 0, 3, 2, 64, 0),
        (4, 3, 3, 1, 48, 0),
        (3, 2, 1, 1, 48, 0),
        (2, 1, 3, 1, 16, 0),
        (1, 0, 1, 1, 16, -MOST_ACTIVE),
    ]:
        (side, inputs), first = shapes[source], sum(layer.outputs for layer in layers)
        layer = SimpleNamespace(source=source, onto=onto, size=size, stride=stride, least=least)
        layer.side, layer.inputs, layer.outputs = side, inputs, outputs
        layer.weights, layer.biases = sum(map(len, weights)), first
        layer.factors = rng.integers(-127, 128, (outputs, size, size, inputs))
        halves = layer.factors.reshape(-1, 4, 2, 2)
        heavy = abs(halves).sum((1, 3), keepdims=True).clip(MOST_HALF)
        halves[...] = np.trunc(halves * MOST_HALF / heavy)
        layer.offsets, layer.shifts = rng.integers(
            [[-9000], [6 + size // 2]], [[9000], [10]], (2, outputs)
        )
        layers.append(layer)
        weights.append(layer.factors.reshape(outputs, -1, 4).transpose(1, 0, 2).ravel())
        shapes.append((side // stride, outputs))
    return layers, Network(
        np.array([row_of(vars(layer), Conv) for layer in layers]),
        xp.asarray(np.concatenate(weights), np.int8),
        xp.asarray(np.concatenate([layer.offsets for layer in layers]), np.int32),
        xp.asarray(np.concatenate([layer.shifts for layer in layers]), np.int32),
    )


@pytest.mark.parametrize(("down", "across", "share"), [(1, 1, 1), (9, 10, 0.8), (1, 2, 0)])
def test_convolve(engine, down, across, share):
    rng, up = np.random.default_rng(0), engine.xp.asarray
    (layers, network), present = any_network(rng, engine.xp), rng.random((down, across)) < share
    cells = rng.integers(0, 128, (down * TILE_CELLS, across * TILE_CELLS, CELL_VALUES), np.int8)
    rows = np.where(present, np.arange(present.size).reshape(down, -1), NONE)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(rows, 1, constant_values=NONE), (3, 3))

    def tiles(whole):
        side = len(whole) // down
        return (
            whole.reshape(down, side, across, side, -1)
            .swapaxes(1, 2)
            .reshape(present.size, side, side, -1)
        )

    found = engine.contrast.convolve(
        network, up(tiles(cells).copy()), up(around.reshape(-1, 9).copy())
    )
    wanted, read = reference.convolved(layers, cells, present), present.ravel()
    for index in (-3, -2, -1):
        np.testing.assert_array_equal(host(found[index])[read], tiles(wanted[index])[read])
    assert not present.any() or np.ptp(wanted[-1]) == 2 * MOST_ACTIVE
    assert (abs(wanted[-1]) < MOST_ACTIVE).mean() > 0.5


def test_steps_paint_a_canvas_and_find_its_regions(engine):
    canvas, rng = engine.contrast.canvas(np.array([[40, 7], [3, 33]])), np.random.default_rng(0)
    places, painted = [], np.zeros(len(canvas.pixels), np.uint8)
    for frame in host(canvas.frames):
        y, x = np.indices(frame[[Strided.height, Strided.width]])
        places.append(frame[Strided.start] + y * frame[Strided.stride] + x)
        painted[places[-1]] = rng.random(x.shape) < 0.3
    canvas.pixels[:] = engine.xp.asarray(painted)
    labels, _ = engine.label(canvas.planes)
    numbers, first = host(engine.contrast.region_pixels(labels)), 0
    for own in places:
        wanted, count = ndimage.label(painted[own], np.ones((3, 3)))
        assert numbers[own][wanted > 0].tolist() == (wanted[wanted > 0] - 1 + first).tolist()
        first += count


def any_crop(rng, image, shape, first):
    """Level, or turned and bent; often over the border, and with radii of up to 80."""
    crop = SimpleNamespace(image=image, first=first, level=rng.integers(2))
    crop.height, crop.width = rng.integers([shape[0] // 3 + 1, shape[1] // 2 + 1], np.add(shape, 8))
    crop.red, crop.green, crop.blue = rng.integers(20, 150, 3) * rng.choice([1, 1, 1, -1])
    crop.offset = 255 * max(-crop.red - crop.green - crop.blue, 0) + rng.integers(-2000, 2000)
    crop.paper = rng.integers(256)
    crop.start, crop.end = np.sort(rng.choice(crop.width + 1, 2, replace=False))
    crop.body_top, crop.body_bottom = np.sort(rng.choice(crop.height + 1, 2, replace=False))
    radii = rng.choice([0, 2, 3, 4, 7, 31, 45, 80], 3)
    crop.paper_radius, crop.ink_radius, crop.letter_radius = radii
    crop.near_share, crop.least_share = rng.integers(0, 257, 2)
    crop.threshold, crop.rule_length = rng.integers([20, 1], [200, 45])
    crop.faint, crop.bridge, crop.gain = rng.integers([0, 0, 16], [30, 50, 33])
    crop.scaled_columns, crop.scaled_rows = (
        rng.choice([0, 0, 0, 1, 3]),
        rng.integers(1, 3),
    )
    crop.scaled_first, crop.scaled_step = rng.integers([0, 9000], [4, 200_000])
    crop.scaled_x, crop.scaled_y = rng.integers(-300_000, 300_000, 2)

    columns, along = np.empty((crop.width, len(Column)), np.int64), np.arange(crop.width)
    angle = (rng.uniform(-0.5, 1.6) + rng.uniform(-0.01, 0.01) * along) * (not crop.level)
    left, top = rng.integers(-4, 6, 2) + 0.5
    for column, values in [
        (Column.x, left + np.cos(angle).cumsum()),
        (Column.y, top + np.sin(angle).cumsum()),
        (Column.dx, -np.sin(angle)),
        (Column.dy, np.cos(angle)),
    ]:
        columns[:, column] = values * (1 << FINE_BITS)
    return crop, columns


def cut_crops(engine, images, lines, columns):
    table = np.array([row_of(vars(crop), Crop) for crop in lines], np.int64)
    table, up = table.reshape(-1, len(Crop)), engine.xp.asarray
    sizes = table[:, [Crop.width, Crop.height]]
    crops = engine.contrast.sample_crops(
        engine.load(images), up(table), sizes, up(columns), up(COVERS)
    )
    return crops, *engine.contrast.separate(crops)


@pytest.mark.parametrize("seed", range(4))
def test_crops_are_cut_measured_and_painted(engine, seed):
    rng, images, pixels = np.random.default_rng(seed), batch(seed), engine.contrast
    lines, columns = [], np.empty((0, len(Column)), np.int64)
    for image in [*[0] * 8, *[1] * 5, 2, 3, 4, 5]:
        crop, own = any_crop(rng, image, images[image].shape[:2], len(columns))
        lines, columns = [*lines, crop], np.concatenate([columns, own])
    crops, layers, contrasts = cut_crops(engine, images, lines, columns)
    labels, parts = engine.label(layers)
    assert set(parts[:, Region.layer].tolist()) == {BODY, MARGIN, RULED}
    kept = rng.random(len(parts)) < 0.6

    starts, sums = raster_starts([image.shape for image in images]), []
    mask, grey = np.zeros(starts[-1], bool), np.full(starts[-1], 255, np.uint8)
    found = engine.classic.arrays(layers), contrasts.tolist(), map(host, engine.region_maps(labels))
    for crop, found_layers, found_contrast, rows in zip(lines, *found, strict=True):
        depth = reference.depths(images[crop.image], crop, columns, COVERS)
        shade, contrast = reference.shades_and_contrast(depth, crop)
        wanted = reference.crop_layers(shade, crop)
        assert (found_contrast, found_layers.tolist()) == (contrast, wanted.tolist())
        y, x = reference.places(crop, columns)
        for row in np.unique(rows[rows >= 0]):
            sums.append(row_of(reference.part_sums(rows == row, wanted, depth, y, x), Ink))
        at, own = (
            starts[crop.image] + y * images[crop.image].shape[1] + x,
            kept[rows] & (rows >= 0),
        )
        mask[at[own]] = True
        shown = reference.shown(shade, wanted > 0, own, crop) & (shade > 0)
        np.minimum.at(grey, at[shown], 255 - (shade[shown] * crop.gain // 16).clip(0, 255))
    assert pixels.measure_ink(crops, labels, len(parts)).tolist() == sums
    assert pixels.paint_mask(crops, labels, engine.xp.asarray(kept)).tolist() == mask.tolist()
    assert pixels.paint_ink(crops, labels, engine.xp.asarray(kept)).tolist() == grey.tolist()


def test_no_crops_paint_a_blank_page(engine):
    images, pixels = batch(0), engine.contrast
    crops, layers, contrasts = cut_crops(engine, images, [], np.empty((0, len(Column)), np.int64))
    labels, parts = engine.label(layers)
    assert len(parts) == len(contrasts) == len(pixels.measure_ink(crops, labels, 0)) == 0
    assert not host(pixels.paint_mask(crops, labels, engine.xp.zeros(0, bool))).any()
    assert host(pixels.paint_ink(crops, labels, engine.xp.zeros(0, bool))).min() == 255
