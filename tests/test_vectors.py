"""The CPU's vectors and words, and that its loops stay inside the caller's image."""

import ctypes
import mmap
import sys

import numpy as np
import pytest
from small_images import lettering

from gputext import Classic, Contrast
from gputext.backends import choose
from gputext.backends.numpy.jit import kernel
from gputext.backends.numpy.vectors import bits, cast, load, quotient, store
from gputext.backends.numpy.words import first_bits, lowest_bit, without_lowest
from gputext.detection import pipeline
from gputext.found import Request


@kernel
def mix(a, b, out):
    one, other = load(a, 0, 64), load(b, 0, 64)
    store(out[0], 0, (one + other) >> 1)
    store(out[1], 0, (cast(one, np.int32) + cast(other, np.int32)) >> 1)
    store(out[2], 0, max(one, other) - 300)
    return bits(one < other)


@kernel
def divide(dividends, divisor, out):
    for at in range(0, len(dividends), 64):
        store(out, at, quotient(load(dividends, at, 64), divisor))


@kernel
def sum_of_places(word):
    total = turns = 0
    if word < 0:  # once it knows the sign, LLVM would make use of any undefined step
        while word and turns < 100:
            total, turns, word = total + lowest_bit(word), turns + 1, without_lowest(word)
    return total, turns, first_bits(turns)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_lanes_wrap_and_compare_as_numpy_does(dtype):
    a, b = np.random.default_rng(0).integers(0, 256, (2, 64)).astype(dtype)
    out = np.empty((3, 64), np.int32)
    word = mix(a, b, out)
    wanted = (a + b) >> 1, (a.astype(int) + b) >> 1, np.maximum(a, b) - dtype(300 - 256)
    assert out.tolist() == [each.tolist() for each in wanted]
    assert [word >> lane & 1 for lane in range(64)] == (a < b).tolist()


@pytest.mark.parametrize("divisor", [1, 3, 255, 1000])
def test_quotients_are_exact(divisor):
    dividends = np.r_[: 1 << 18, (1 << 24) - (1 << 18) : 1 << 24].astype(np.uint32)
    divide(dividends, divisor, out := np.empty_like(dividends))
    assert np.array_equal(out, dividends // divisor)


def test_the_last_bit_of_a_word_is_like_any_other():
    assert sum_of_places(-1 << 63) == (63, 1, 1)
    assert sum_of_places(-2) == (sum(range(64)), 63, (1 << 63) - 1)
    assert sum_of_places(-1) == (sum(range(64)), 64, -1)


def fenced(image, at_end):
    """A copy beside memory that cannot be read, so that a stray read ends the tests at once."""
    size = -(-image.size // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for fence in (memory[: mmap.PAGESIZE], memory[-mmap.PAGESIZE :]):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence.ctypes.data), len(fence), 0) == 0
    start = mmap.PAGESIZE + (size - image.size) * at_end
    memory[start : start + image.size] = image.ravel()
    return memory[start : start + image.size].reshape(image.shape)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs mprotect")
@pytest.mark.parametrize("method", [Contrast(), Classic()], ids=["contrast", "classic"])
def test_nothing_is_read_outside_the_image(method):
    text = lettering("Bold 18 again", (131, 40), (90, 0, 0), (255, 255, 200))
    images = [text, text[..., 1], np.rot90(text), text[6:24, 5:70], text[:1, :1], text[:2, :65, 0]]
    found = [
        pipeline.find(batch, method, choose("numpy"), Request())
        for batch in ([fenced(image, at_end) for image in images] for at_end in (False, True))
    ]
    assert any(each.mask.any() for each in found[0])
    assert [each.mask.tolist() for each in found[0]] == [each.mask.tolist() for each in found[1]]
