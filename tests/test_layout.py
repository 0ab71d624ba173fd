"""The geometry that both methods share, against floating point and brute force."""

import numpy as np
import pytest
from small_images import host

from gputext.backends import choose
from gputext.layout import angles, bands
from gputext.layout.angles import HALF, ONE, QUARTER, TURN
from gputext.layout.bands import PIXEL, Band
from gputext.layout.search import Spot, nearest
from gputext.methods.classic.bands import fit
from gputext.results.geometry import Bands
from gputext.tables import NONE

ANGLES = [*range(-TURN, TURN, 4099), *range(-TURN, TURN + 1, QUARTER // 2)]


def radians(angle):
    return 2 * np.pi * np.asarray(angle) / TURN


def band_of(x=0, y=0, degrees=0, radius=0, length=10, height=10):
    """From pixels and degrees."""
    band = np.zeros(len(Band), np.int64)
    lengths = [Band.x, Band.y, Band.radius, Band.length, Band.height]
    band[lengths] = np.rint(PIXEL * np.array([x, y, radius, length, height]))
    band[Band.angle] = round(TURN * degrees / 360)
    return band


def true_place(band, u, v):
    """As a complex number."""
    radius = band[Band.radius]
    own = 1j * (radius - (radius - v) * np.exp(1j * u / radius)) if radius else u + 1j * v
    return band[Band.x] + 1j * band[Band.y] + own * np.exp(1j * radians(band[Band.angle]))


def near(pixels):
    return {"abs": pixels * PIXEL}


def test_sine_and_cosine_are_close_and_exact_on_the_axes():
    found = np.array([(angles.cosine(angle), angles.sine(angle)) for angle in ANGLES]) @ [1, 1j]
    assert abs(found / ONE - np.exp(1j * radians(ANGLES))).max() < 2e-5
    assert [angles.sine(turns * QUARTER) for turns in range(-1, 4)] == [-ONE, 0, ONE, 0, -ONE]


@pytest.mark.parametrize("length", [1e5, 1e18])
def test_direction_undoes_sine_and_cosine(length):
    for angle in ANGLES:
        vector = length * np.exp(1j * radians(angle))
        found = angles.direction(np.int64(vector.real), np.int64(vector.imag))
        assert abs(angles.wrapped(found - angle)) < angles.DEGREE / 300


def test_the_axes_have_exact_directions():
    vectors = [(0, 0), (5, 0), (0, 5), (-5, 0), (0, -5)]
    assert [angles.direction(*vector) for vector in vectors] == [0, 0, QUARTER, HALF, -QUARTER]


def test_wrapped_and_tilt_include_only_their_upper_end():
    assert [*map(angles.wrapped, (-HALF, HALF, HALF + 1, TURN))] == [HALF, HALF, 1 - HALF, 0]
    assert [*map(angles.tilt, (-QUARTER, QUARTER + 1, HALF))] == [QUARTER, 1 - QUARTER, 0]


@pytest.mark.parametrize("radius", [0, 90, -90, 5000])
@pytest.mark.parametrize("degrees", [0, 25, 90, -160])
class TestBand:
    POINTS = tuple((u * PIXEL, v * PIXEL) for u in (-150, 0, 31) for v in (-20, 0, 12))

    @pytest.fixture
    def band(self, degrees, radius):
        return band_of(400, 300, degrees, radius, 300, 40)

    def test_place_and_locate(self, band):
        for u, v in self.POINTS:
            x, y = bands.place(band, u, v)
            assert x + 1j * y == pytest.approx(true_place(band, u, v), **near(0.1))
            assert bands.locate(band, x, y) == pytest.approx((u, v), **near(0.2))

    def test_floats_place_and_locate_as_integers_do(self, band):
        floats, (u, v) = Bands.of_table(band[None]), np.transpose(self.POINTS)
        x, y = floats.place(u / PIXEL, v / PIXEL)
        assert PIXEL * (x + 1j * y) == pytest.approx(true_place(band, u, v))
        assert PIXEL * np.array(floats.locate(x, y)) == pytest.approx(np.array([u, v]), abs=1e-6)

    def test_a_reversed_band_has_the_same_points(self, band):
        before = band.copy()
        bands.reverse(band)
        for u, v in self.POINTS:
            assert true_place(band, -u, -v) == pytest.approx(true_place(before, u, v))

    def test_a_sub_band_has_the_corners_of_its_box(self, band):
        out, (u0, u1, v0, v1) = band.copy(), PIXEL * np.array([20, 110, -18, 4])
        bands.sub_band(out, u0, u1, v0, v1, out)
        u, v = out[Band.length] / 2, out[Band.height] / 2
        assert true_place(out, -u, -v) == pytest.approx(true_place(band, u0, v0), **near(0.2))
        assert true_place(out, u, v) == pytest.approx(true_place(band, u1, v1), **near(0.2))


def test_extents_swap_at_a_right_angle():
    band = band_of(length=30, height=12)
    assert bands.extents(band, 0) == (30 * PIXEL, 12 * PIXEL)
    assert bands.extents(band, QUARTER) == (12 * PIXEL, 30 * PIXEL)


def test_only_a_band_that_is_nearly_on_an_axis_is_aligned():
    slight, steep = band_of(degrees=179.5, length=100), band_of(degrees=2, length=100)
    for band in (slight, steep):
        bands.align(band, 0, 2 * PIXEL)
    assert (slight[Band.angle], steep[Band.angle]) == (HALF, round(TURN / 180))


def fitted(members):
    band = np.zeros(len(Band), np.int64)
    fit(band, np.array(members), np.arange(len(members)), (0, len(members)))
    return band


@pytest.mark.parametrize("size", [8, 400])
@pytest.mark.parametrize("sizes_in_radius", [0, 6, -6, 15])
@pytest.mark.parametrize("degrees", [0, -35, 80])
def test_a_fitted_band_runs_through_its_members(degrees, sizes_in_radius, size):
    true = band_of(9000, 7000, degrees, sizes_in_radius * size)
    centres = true_place(true, size * PIXEL * np.arange(-5, 6), 0)
    band = fitted([band_of(at.real, at.imag, 0, 0, size, size) for at in centres / PIXEL])
    u, v = np.array([bands.locate(band, round(at.real), round(at.imag)) for at in centres]).T
    assert abs(v).max() < size * PIXEL / 20
    assert abs(band[Band.radius]) == pytest.approx(abs(true[Band.radius]), rel=0.05)
    assert band[Band.height] == pytest.approx(size * PIXEL, rel=0.05)
    assert band[Band.length] == pytest.approx(11 * size * PIXEL, rel=0.02)
    assert u.min() == pytest.approx(-u.max(), rel=0.02)


def test_letters_that_stray_a_little_do_not_bend_their_band():
    band = fitted([band_of(10 * index, y) for index, y in enumerate([0, 1, -1, 1, 0, -1, 0, 1])])
    assert band[Band.radius] == 0
    assert abs(band[Band.angle]) < angles.DEGREE


def test_one_member_is_its_own_band():
    member = band_of(3, 4, 50, 0, 20, 7)
    assert fitted([member]).tolist() == member.tolist()


def neighbours_by_brute_force(spots, row):
    """Each spot in the window, with its distance as `nearest` rounds it."""
    own, (x, y) = spots[row], (spots[:, [Spot.x, Spot.y]] - spots[row, [Spot.x, Spot.y]]).T
    cos, sin = angles.cosine(own[Spot.angle]), angles.sine(own[Spot.angle])
    along, across = (x * cos + y * sin) // ONE, (y * cos - x * sin) // ONE
    inside = (abs(along - own[Spot.ahead]) <= own[Spot.along]) & (abs(across) <= own[Spot.across])
    inside &= (own[Spot.least] <= spots[:, Spot.size]) & (spots[:, Spot.size] <= own[Spot.most])
    inside &= (spots[:, Spot.group] == own[Spot.group]) & (own[Spot.group] != NONE)
    far = (256 * along // (own[Spot.along] + 1)) ** 2 + (
        256 * across // (own[Spot.across] + 1)
    ) ** 2
    return sorted(set(np.flatnonzero(inside)) - {row}, key=lambda other: (far[other], other))


@pytest.mark.parametrize("count", [0, 1, 500])
def test_nearest_equals_brute_force(backend, count):
    rng, engine, spots = (
        np.random.default_rng(2),
        choose(backend),
        np.zeros((count, len(Spot)), int),
    )
    size = (8 * 2 ** rng.uniform(0, 5, count)).astype(int)
    spots[:, Spot.group] = rng.integers(NONE, 2, count)
    spots[:, [Spot.x, Spot.y]] = rng.integers(-900, 900, (count, 2))
    spots[:, Spot.size], spots[:, Spot.least] = size, size // 3
    spots[:, Spot.most] = size * rng.choice([0, 2, 3, 3], count)
    spots[:, Spot.angle] = rng.integers(-HALF, HALF, count) * rng.integers(0, 2, count)
    sides = size[:, None] * rng.integers([-2, 1, 1], 6, (count, 3))
    spots[:, [Spot.ahead, Spot.along, Spot.across]] = sides
    wanted = [neighbours_by_brute_force(spots, row) for row in range(count)]
    assert count < 2 or {0, 1, 3, 5, 9} < {*map(len, wanted)}
    found = host(nearest(engine, engine.xp.asarray(spots), 4))
    assert found.tolist() == [[*rows, *[NONE] * 4][:4] for rows in wanted]
