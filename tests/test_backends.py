"""Each operation of the protocol, against a plain statement of what it does."""

import classic_reference as reference
import numpy as np
import pytest
from scipy import ndimage, sparse
from small_images import blotches, host

from gputext.backends import choose
from gputext.backends.protocol import LEVELS
from gputext.found import raster_starts
from gputext.tables import Table

# Around the sizes of a warp, a tile and a vector.
SHAPES = [(9, 33), (1, 1), (24, 64), (1, 130), (37, 1), (8, 32), (2, 2), (30, 129)]


@pytest.fixture
def engine(backend):
    return choose(backend)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def maps(rng):
    flat, noise = np.full((26, 100), 255, np.uint8), rng.integers(0, 3, (12, 40), np.uint8)
    return [*(blotches(rng, *shape, 4) for shape in SHAPES), flat, noise]


def regions_in(maps):
    return [
        (plane, region)
        for plane, layers in enumerate(maps)
        for region in reference.regions_of(layers)
        if region.layer
    ]


def rows_of(table, names):
    return np.stack([host(getattr(table, name)) for name in names.split()], 1).tolist()


def split(flat, shapes):
    starts = raster_starts(shapes)
    assert len(flat) == starts[-1]
    return [
        host(flat)[at:][: h * w].reshape(h, w) for at, (h, w) in zip(starts, shapes, strict=False)
    ]


def assert_all_equal(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_array_equal(host(one), other)


def test_planes_give_back_their_arrays(engine, maps):
    assert_all_equal(engine.arrays(engine.planes(maps)), maps)


def test_download(engine, rng):
    arrays = [rng.random((3, 5)), np.arange(0), rng.integers(0, 9, 7, np.uint8)]
    assert_all_equal(engine.download([engine.xp.asarray(array) for array in arrays]), arrays)


def test_grey(engine, rng):
    colour = rng.integers(0, 256, (11, 70, 3), np.uint8)
    colour[0, :2] = [[255, 255, 255], [0, 0, 250]]  # the second is exactly 28.5
    grey = rng.integers(0, 256, (3, 5), np.uint8)
    found = engine.arrays(engine.grey(engine.load([colour, grey])))
    assert_all_equal(found, [(colour @ np.array([299, 587, 114]) + 500) // 1000, grey])


@pytest.mark.parametrize("enlarge", [False, True])
def test_histograms_and_look_up(engine, rng, enlarge):
    arrays = [rng.integers(0, 256, shape, np.uint8) for shape in [*SHAPES, (90, 200)]]
    zoomed = [
        ndimage.zoom(16.0 * array, 1 + enlarge, order=1, mode="nearest", grid_mode=True)
        for array in arrays
    ]
    samples = [np.rint(array).astype(int) for array in zoomed]
    planes, tables = engine.planes(arrays), rng.integers(0, 256, (len(arrays), LEVELS), np.uint8)
    counts = [np.bincount(array.ravel(), minlength=LEVELS) for array in samples]
    assert_all_equal(engine.histograms(planes, enlarge), counts)
    assert_all_equal(
        engine.arrays(engine.look_up(planes, enlarge, tables)), map(np.take, tables, samples)
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_label(engine, maps, dtype):
    maps = [layers.astype(dtype) * (1 if dtype == np.uint8 else 256) for layers in maps]
    labels, table = engine.label(engine.planes(maps))
    wanted, numbered = [], [np.full(layers.shape, -1) for layers in maps]
    for row, (plane, r) in enumerate(regions_in(maps)):
        runs = (np.diff(r.pixels.astype(int), prepend=0) == 1).sum()
        wanted.append([plane, r.layer, *r.box, r.area, r.eroded, runs])
        numbered[plane][r.pixels] = row
    assert rows_of(table, "plane layer x0 y0 x1 y1 area eroded runs") == wanted
    assert_all_equal(engine.region_maps(labels), numbered)


def test_label_nothing(engine):
    labels, table = engine.label(engine.planes([np.zeros((3, 4), np.uint8)]))
    assert len(table) == 0
    assert not engine.paint(labels, table.area > 0).any()


def test_border_pixels(engine, maps):
    labels, table = engine.label(engine.planes(maps))
    wanted = [r.pixels[reference.border_of(r.pixels.shape)].sum() for _, r in regions_in(maps)]
    assert engine.border_pixels(labels, len(table)).tolist() == wanted


def test_touching_and_paint(engine, maps, rng):
    labels, table = engine.label(engine.planes(maps))
    regions, chosen = regions_in(maps), rng.random(len(table)) < 0.5
    masks = [np.zeros(layers.shape, bool) for layers in maps]
    for row in chosen.nonzero()[0]:
        masks[regions[row][0]] |= regions[row][1].pixels
    pools, first = [ndimage.label(mask, reference.EIGHT)[0] for mask in masks], {}
    wanted = [
        first.setdefault((plane, pools[plane][r.pixels][0]), row) if chosen[row] else row
        for row, (plane, r) in enumerate(regions)
    ]
    chosen = engine.xp.asarray(chosen)
    assert engine.touching(labels, len(table))(chosen).tolist() == wanted
    assert_all_equal(split(engine.paint(labels, chosen), [mask.shape for mask in masks]), masks)


def test_crowded(engine, maps, rng):
    labels, table = engine.label(engine.planes(maps))
    regions, chosen = regions_in(maps), rng.random(len(table)) < 0.3
    windows, wanted = [], []
    for row, (plane, region) in enumerate(regions):
        box = region.box + rng.integers(0, 4, 4) * [-1, -1, 1, 1]
        x0, y0, x1, y1 = box.clip(0)
        others = [r for i, (p, r) in enumerate(regions) if p == plane and chosen[i] and i != row]
        windows.append([plane, row, *box])
        wanted.append(any(other.pixels[y0:y1, x0:x1].any() for other in others))
    columns = engine.xp.asarray(np.transpose(windows).copy())
    windows = Table(**dict(zip(["plane", "region", "x0", "y0", "x1", "y1"], columns, strict=True)))
    assert engine.crowded(labels, engine.xp.asarray(chosen), windows).tolist() == wanted
    assert 0 < sum(wanted) < len(wanted)


@pytest.mark.parametrize("votes", [1, 2, 3, 4])
def test_paint_halved(engine, rng, votes):
    maps = [(rng.random(shape) < 0.4).astype(np.uint8) for shape in [(18, 70), (2, 2), (6, 32)]]
    labels, table = engine.label(engine.planes(maps))
    chosen = rng.random(len(table)) < 0.8
    mask, parts = engine.paint_halved(labels, engine.xp.asarray(chosen), votes)
    wanted = [np.zeros(np.array(layers.shape) // 2, bool) for layers in maps]
    found = rows_of(parts, "x0 y0 x1 y1 area")
    for row, (plane, region) in enumerate(regions_in(maps)):
        pixels = reference.shrink(region.pixels & chosen[row], reference.Classic(min_votes=votes))
        wanted[plane] |= pixels
        assert found[row][4] == pixels.sum()
        if pixels.any():
            assert tuple(found[row][:4]) == reference.Region(1, pixels).box
    assert_all_equal(split(mask, [each.shape for each in wanted]), wanted)


@pytest.mark.parametrize(("windows", "points"), [(60, 300), (0, 5), (5, 0), (1, 1)])
def test_within(engine, rng, windows, points):
    x0, y0 = rng.integers(-20, 90, (2, windows))
    x1, y1 = np.array([x0, y0]) + rng.integers(-3, 60, (2, windows))
    x, y = rng.integers(0, 80, (2, points))
    group, own = rng.integers(0, 4, windows), rng.integers(-1, 3, points)
    up = engine.xp.asarray
    pairs = engine.within(
        Table(group=up(group), x0=up(x0), y0=up(y0), x1=up(x1), y1=up(y1)),
        Table(group=up(own), x=up(x), y=up(y)),
    )
    assert sorted(zip(*(rows.tolist() for rows in pairs), strict=True)) == [
        (w, p)
        for w in range(windows)
        for p in range(points)
        if group[w] == own[p] and x0[w] <= x[p] < x1[w] and y0[w] <= y[p] < y1[w]
    ]


@pytest.mark.parametrize("pairs", [0, 700])
def test_join(engine, rng, pairs):
    a, b = rng.integers(0, 600, (2, pairs))
    linked = rng.random(pairs) < 0.6
    graph = sparse.coo_array((np.ones(linked.sum()), (a[linked], b[linked])), (600, 600))
    sets = sparse.csgraph.connected_components(graph, directed=False)[1].tolist()
    found = engine.join(600, *map(engine.xp.asarray, (a, b, linked)))
    assert found.tolist() == [sets.index(own) for own in sets]
