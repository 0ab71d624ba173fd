"""Each operation of the protocol, against a plain statement of what it does."""

import importlib
import sys
from itertools import pairwise

import classic_reference as reference
import numpy as np
import pytest
from scipy import ndimage, sparse
from small_images import blotches, host

from gputext.backends import choose, trees
from gputext.backends.columns import Box, Region, Window
from gputext.backends.protocol import LEVELS
from gputext.found import raster_starts
from gputext.tables import NONE, add_to, lower_to, raise_to, square_root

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


def rows_of(table, columns, names):
    return host(table)[:, [columns[name] for name in names.split()]].tolist()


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
    assert_all_equal(engine.classic.arrays(engine.classic.planes(maps)), maps)


def test_download(engine, rng):
    arrays = [rng.random((3, 5)), np.arange(0), rng.integers(0, 9, 7, np.uint8)]
    assert_all_equal(engine.download([engine.xp.asarray(array) for array in arrays]), arrays)


def test_grey(engine, rng):
    colour = rng.integers(0, 256, (11, 70, 3), np.uint8)
    colour[0, :2] = [[255, 255, 255], [0, 0, 250]]  # the second is exactly 28.5
    grey = rng.integers(0, 256, (3, 5), np.uint8)
    found = engine.classic.arrays(engine.classic.grey(engine.load([colour, grey])))
    assert_all_equal(found, [(colour @ np.array([299, 587, 114]) + 500) // 1000, grey])


@pytest.mark.parametrize("enlarge", [False, True])
def test_histograms_and_look_up(engine, rng, enlarge):
    arrays = [rng.integers(0, 256, shape, np.uint8) for shape in [*SHAPES, (90, 200)]]
    zoomed = [
        ndimage.zoom(16.0 * array, 1 + enlarge, order=1, mode="nearest", grid_mode=True)
        for array in arrays
    ]
    samples = [np.rint(array).astype(int) for array in zoomed]
    planes, tables = (
        engine.classic.planes(arrays),
        rng.integers(0, 256, (len(arrays), LEVELS), np.uint8),
    )
    counts = [np.bincount(array.ravel(), minlength=LEVELS) for array in samples]
    assert_all_equal(engine.classic.histograms(planes, enlarge), counts)
    assert_all_equal(
        engine.classic.arrays(engine.classic.look_up(planes, enlarge, tables)),
        map(np.take, tables, samples),
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int32])
def test_label(engine, maps, dtype):
    maps = [layers.astype(dtype) * (1 if dtype == np.uint8 else 256) for layers in maps]
    labels, table = engine.label(engine.classic.planes(maps))
    wanted, numbered = [], [np.full(layers.shape, -1) for layers in maps]
    for row, (plane, r) in enumerate(regions_in(maps)):
        runs = (np.diff(r.pixels.astype(int), prepend=0) == 1).sum()
        wanted.append([plane, r.layer, *r.box, r.area, r.eroded, runs])
        numbered[plane][r.pixels] = row
    assert rows_of(table, Region, "plane layer x0 y0 x1 y1 area eroded runs") == wanted
    assert_all_equal(engine.region_maps(labels), numbered)


def test_label_nothing(engine):
    labels, table = engine.label(engine.classic.planes([np.zeros((3, 4), np.uint8)]))
    assert len(table) == 0
    assert not engine.classic.paint(labels, table[:, Region.area] > 0).any()


def test_border_pixels(engine, maps):
    labels, table = engine.label(engine.classic.planes(maps))
    wanted = [r.pixels[reference.border_of(r.pixels.shape)].sum() for _, r in regions_in(maps)]
    assert engine.classic.border_pixels(labels, len(table)).tolist() == wanted


def test_touching_and_paint(engine, maps, rng):
    labels, table = engine.label(engine.classic.planes(maps))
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
    assert_all_equal(
        split(engine.classic.paint(labels, chosen), [mask.shape for mask in masks]), masks
    )


def test_crowded(engine, maps, rng):
    labels, table = engine.label(engine.classic.planes(maps))
    regions, chosen = regions_in(maps), rng.random(len(table)) < 0.3
    windows, wanted = [], []
    for row, (plane, region) in enumerate(regions):
        box = region.box + rng.integers(0, 4, 4) * [-1, -1, 1, 1]
        x0, y0, x1, y1 = box.clip(0)
        others = [r for i, (p, r) in enumerate(regions) if p == plane and chosen[i] and i != row]
        windows.append([plane, row, *box])
        wanted.append(any(other.pixels[y0:y1, x0:x1].any() for other in others))
    table = np.zeros((len(windows), len(Window)), np.int64)
    table[:, [Window[name] for name in ("plane", "region", "x0", "y0", "x1", "y1")]] = windows
    windows = engine.xp.asarray(table)
    assert engine.classic.crowded(labels, engine.xp.asarray(chosen), windows).tolist() == wanted
    assert 0 < sum(wanted) < len(wanted)


@pytest.mark.parametrize("votes", [1, 2, 3, 4])
def test_paint_halved(engine, rng, votes):
    maps = [(rng.random(shape) < 0.4).astype(np.uint8) for shape in [(18, 70), (2, 2), (6, 32)]]
    labels, table = engine.label(engine.classic.planes(maps))
    chosen = rng.random(len(table)) < 0.8
    mask, parts = engine.classic.paint_halved(labels, engine.xp.asarray(chosen), votes)
    wanted = [np.zeros(np.array(layers.shape) // 2, bool) for layers in maps]
    found = rows_of(parts, Box, "x0 y0 x1 y1 area")
    for row, (plane, region) in enumerate(regions_in(maps)):
        pixels = reference.shrink(region.pixels & chosen[row], reference.Classic(min_votes=votes))
        wanted[plane] |= pixels
        assert found[row][4] == pixels.sum()
        if pixels.any():
            assert tuple(found[row][:4]) == reference.Region(1, pixels).box
    assert_all_equal(split(mask, [each.shape for each in wanted]), wanted)


@pytest.mark.parametrize("count", [0, 1, 2048, 2049, 600_000])
def test_chosen_and_starts(engine, rng, count):
    sizes = rng.integers(0, 4, count) << 31
    found = *engine.chosen(engine.xp.asarray(sizes > 0)), engine.starts(engine.xp.asarray(sizes))
    assert_all_equal(found, [np.flatnonzero(sizes), np.append(0, sizes.cumsum())])


@pytest.mark.parametrize("count", [0, 700])
def test_order_and_group(engine, rng, count):
    keys = rng.integers(NONE, 300, count)
    assert engine.order(engine.xp.asarray(keys)).tolist() == sorted(range(count), key=keys.item)
    rows, starts = map(host, engine.group(engine.xp.asarray(keys), 310))
    found = [rows[first:end] for first, end in pairwise(starts)]
    assert_all_equal(found, [np.flatnonzero(keys == group) for group in range(310)])


@pytest.mark.parametrize("count", [0, 600])
def test_join(engine, rng, count):
    links = np.where(rng.random((count, 3)) < 0.25, rng.integers(0, 600, (count, 3)), NONE)
    rows, slots = np.nonzero(links != NONE)
    graph = sparse.coo_array((np.ones(len(rows)), (rows, links[rows, slots])), (count, count))
    sets = sparse.csgraph.connected_components(graph, directed=False)[1].tolist()
    assert engine.join(engine.xp.asarray(links)).tolist() == [sets.index(own) for own in sets]


def _parted(pair):
    return pair[0] // pair[1], pair[0] % pair[1], abs(pair[0]) >> 3


def _calculate(row, values, divisor, out, totals):
    one, other = values[row], np.int64(divisor)
    one, other = other, one
    out[row, 0, 0], out[row, 0, 1], out[row, 1][0] = _parted((other, one))
    out[row][1, 1] = square_root(other) if other > 0 or len(out) == 0 else min(other, -1 << 40)
    add_to(totals, 0, other >> 8)
    raise_to(totals, 1, other)
    lower_to(totals, 2, other)


@pytest.mark.parametrize("divisor", [7, -7])
def test_a_compiled_step_calculates_as_python_does(engine, rng, divisor):
    squares = np.arange(2**26 - 9, 2**26) ** 2
    values = np.concatenate([rng.integers(-(2**52), 2**52, 99), squares, squares - 1, [0, -7, 7]])
    wanted = [np.zeros((len(values), 2, 2), np.int64), np.zeros(3, np.int64)]
    found = [engine.xp.array(array) for array in wanted]
    for row in range(len(values)):
        _calculate(row, values, divisor, *wanted)
    for count in (0, len(values)):
        engine.run(_calculate, count, engine.xp.asarray(values), divisor, *found)
    assert_all_equal(found, wanted)


def _split(pair):
    return pair[1], pair[0]


def _index(row, cube, places, out):
    """Every way to pick from a table: by numbers, through views, and by a tuple from a helper."""
    sheet = cube[row]
    line = sheet[places[row]]
    one, other = _split((row - row, len(line) - 1))
    out[row, 0] = line[one] + cube[row, 1][other] + len(sheet) * cube[row, places[row], 2]
    out[row][1] = sheet[1, 3] > 0


def test_a_compiled_step_indexes_as_python_does(engine, rng):
    cube, places = rng.integers(-99, 99, (3, 200, 5)), np.uint8([199, 0, 128])
    wanted, found = np.zeros((3, 2), np.int32), engine.xp.zeros((3, 2), np.int32)
    for row in range(3):
        _index(row, cube, places, wanted)
    engine.run(_index, 3, engine.xp.asarray(cube), engine.xp.asarray(places), found)
    assert found.tolist() == wanted.tolist()


STEP = """
from helper import scaled

def step(row, out):
    out[row] = scaled(row)
"""
HELPER = """
from gputext.tables import Columns

class Kind(Columns):
{columns}

FACTOR = {factor}

def scaled(row):
    return FACTOR * row + Kind.b {tail}
"""


def test_a_changed_helper_constant_or_column_is_compiled_anew(engine, tmp_path, monkeypatch):
    """The step's own file never changes, and each import stands for a new process."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "stepping.py").write_text(STEP)
    found = []
    for names, factor, tail in [("ab", 2, ""), ("ab", 30, ""), ("ab", 30, "+ 5"), ("b", 30, "+ 5")]:
        columns = "\n".join(f"    {name} = ''" for name in names)
        (tmp_path / "helper.py").write_text(
            HELPER.format(columns=columns, factor=factor, tail=tail)
        )
        importlib.invalidate_caches()
        out = engine.xp.zeros(2, np.int64)
        engine.run(importlib.import_module("stepping").step, 2, out)
        found.append(int(out[1]))
        del sys.modules["stepping"], sys.modules["helper"]
    assert found == [3, 31, 36, 35]


@pytest.mark.parametrize(("rows", "count"), [(0, 3), (1, 0), (77, 5)])
def test_weigh_walks_the_trees_for_the_rows_that_are_asked(engine, rng, rows, count):
    limit = 1 << (31 - trees.FEATURE_BITS)
    features = rng.choice([-(1 << 40), -limit, -3, 0, 1, 2, limit - 1, limit, 1 << 40], (rows, 7))
    grown = rng.integers(-900, 900, (count, 2 * trees.LEAVES), np.int32)
    thresholds = rng.choice([-limit, -3, 0, 1, limit - 1], (count, trees.LEAVES))
    grown[:, : trees.LEAVES] = thresholds << trees.FEATURE_BITS | rng.integers(
        7, size=thresholds.shape
    )
    asked = rng.random(rows) < 0.8
    wanted = grown[np.arange(count), trees.leaves_reached(grown, features)].sum(axis=1)
    found = engine.predict(*map(engine.xp.asarray, (grown, features, asked)))
    assert found.tolist() == np.where(asked, wanted, trees.NOT_PREDICTED).tolist()
