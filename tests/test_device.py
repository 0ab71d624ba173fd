"""The shape of the GPU path: what it launches, waits for, copies and allocates."""

import threading

import numpy as np
import pytest
from small_images import blotches
from test_pipeline import find, plain

from gputext import Classic, classic, detect_many
from gputext.backends import choose
from gputext.backends.protocol import LEVELS
from gputext.found import raster_starts
from gputext.results.rasters import pack


def bars(height, width):
    image = np.full((height, width, 3), 255, np.uint8)
    image[5:9, [x for x in range(5, 20) if x % 5]] = 0
    return image


@pytest.mark.parametrize("on_device", [False, True])
def test_launches_and_syncs_do_not_grow_with_the_batch(cupy, counting, on_device):
    images = [bars(26 + i % 5, 50 + i % 7 * 3) for i in range(64)]
    images = [cupy.asarray(image) for image in images] if on_device else images
    engine = choose("cupy")
    with counting() as one:
        find(images[:1], engine)
    with counting() as many:
        detections = find(images, engine)
    assert all(len(detection.chars[0]) for detection in detections)
    assert many.kernels == one.kernels
    assert many.launches <= 150
    assert many.syncs == one.syncs <= 12
    assert many.uploads == one.uploads
    assert many.kernels["cucim_skimage_measure_label_connect"] == 1
    assert sum(n for name, n in many.kernels.items() if "binary_erosion" in name) == 1


def test_only_counts_histograms_and_tables_of_words_leave_the_device(cupy, counting):
    image = cupy.asarray(bars(150, 200))
    choose("cupy")
    with counting() as counted:
        (found,) = find([image], "cupy")
    assert counted.download_bytes - 4 * LEVELS < 200 + 400 * len(found.words[0])
    assert counted.upload_bytes < image[..., 0].size  # only fixed tables, and no plane


def test_host_results_travel_as_bits(cupy, counting):
    image, sent = bars(128, 256), {}
    choose("cupy")
    for keep in [(), ("mask",), ("ink",)]:
        with counting() as counted:
            (detection,) = find([image], "cupy", keep)
        sent[keep] = counted.download_bytes
    assert sent[()] - 4 * LEVELS < 1000
    assert sent["mask",] - sent[()] == 256 * 128 // 8
    values, counts = (detection.ink.unpack() < 255).sum(), 2 * 8
    assert sent["ink",] - sent["mask",] - counts == values > 0


def test_text_mask_of_a_stack_costs_what_one_map_does(cupy, counting):
    stack = cupy.asarray(np.stack([blotches(np.random.default_rng(n), 32, 64) for n in range(16)]))
    choose("cupy")
    with counting() as counted:
        classic.text_mask(stack)
    assert counted.syncs == 3
    assert counted.download_bytes < 32
    assert counted.kernels["measure_regions"] == counted.kernels["paint"] == 1


def test_packing_matches_the_hosts_and_ignores_padding(cupy):
    rng, shapes = np.random.default_rng(0), [(3, 7), (8, 8), (1, 1), (13, 50)]
    starts = raster_starts(shapes)
    ink = np.where(rng.random(starts[-1]) < 0.5, rng.integers(0, 255, starts[-1]), 255)
    ink, mask = ink.astype(np.uint8), rng.random(starts[-1]) < 0.5
    packing = choose("cupy").pack(cupy.asarray(mask), cupy.asarray(ink), shapes)
    firsts = packing.firsts.get()
    mask_bits, ink_bits, values = (array.get() for array in packing.finish(int(firsts[-1])))
    for index, (shape, start) in enumerate(zip(shapes, starts, strict=False)):
        for raster, bits in [(mask, mask_bits), (ink, ink_bits)]:
            wanted = pack(raster[start:][: np.prod(shape)].reshape(shape))
            assert bits[start // 8 :][: len(wanted.bits)].tolist() == wanted.bits.tolist()
        assert values[firsts[index] : firsts[index + 1]].tolist() == wanted.values.tolist()


def test_planes_are_packed_closely_and_apart(cupy):
    from gputext.backends.cupy.columns import Placing
    from gputext.backends.cupy.planes import layout

    width, height = np.random.default_rng(1).integers(1, [[400], [60]], (2, 300))
    placings, shape = layout(width, height)
    claims = np.zeros(shape, int)
    for left, top, w, h in zip(
        *placings.T[[Placing.left, Placing.top]], width, height, strict=True
    ):
        claims[top : top + h + 1, left : left + w + 1] += 1  # with the zeros beside and under it
    assert claims.max() == 1
    assert claims.sum() == ((width + 1) * (height + 1)).sum() > claims.size / 1.25


def test_the_decoding_threads_fill_the_pinned_buffers(cupy, monkeypatch):
    from gputext.backends.cupy import transfers

    def noted(arrays, pinned_like=transfers._pinned_like):
        if any(array.ndim == 3 for array in arrays):
            fillers.append((threading.current_thread() is threading.main_thread(), len(arrays)))
        return pinned_like(arrays)

    images, fillers = [bars(40, 90), bars(30, 50), bars(50, 80), bars(28, 52)], []
    options = {"method": Classic(min_density=4), "on_error": "raise"}
    wanted = list(detect_many(images, backend="numpy", **options))
    assert all(len(result.chars) for result in wanted)
    monkeypatch.setattr(transfers, "_WORTH_A_COPY", 5000)
    monkeypatch.setattr(transfers, "_pinned_like", noted)
    assert list(detect_many(images, backend="cupy", **options)) == wanted
    assert sorted(fillers) == [(False, 1), (False, 1), (True, 2)]  # small ones go together


@pytest.mark.parametrize("arch", [750, 800])
def test_peers_pool_their_numbers_on_old_cards_and_new(cupy, counting, arch):
    """Only on the emulation, which can pass for either."""
    from gputext.backends.cupy.launch import compiled, source_of

    kernel = """
    KERNEL pool(const int* keys, int* sums, int* greatest) {
      const int at = thread_in_block();
      const Peers peers(keys[at]);
      sums[at] = peers.sum(sums[at]);
      greatest[at] = peers.greatest(greatest[at]);
    }"""
    # NVRTC, which also compiles it, has its own number.
    card = f"#ifndef __CUDACC_RTC__\n#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ {arch}\n#endif\n"
    rng = np.random.default_rng(0)
    keys = np.int32([np.zeros(32), np.arange(32), rng.integers(-1, 4, 32)])
    values = rng.integers(-999, 999, keys.shape, np.int32)
    sums, greatest = cupy.asarray(values), cupy.asarray(values)
    pool = compiled(card + source_of() + kernel, "pool")
    pool((1,), keys.shape[::-1], (cupy.asarray(keys), sums, greatest))
    peers = keys[:, :, None] == keys[:, None]
    assert sums.tolist() == np.where(peers, values[:, None], 0).sum(2).tolist()
    assert greatest.tolist() == np.where(peers, values[:, None], -999).max(2).tolist()


def test_a_canvas_past_the_limit_is_refused(cupy):
    from gputext.backends.cupy.planes import allocate

    with pytest.raises(MemoryError, match="max_side"):
        allocate(np.array([50_000]), np.array([50_000]))


def test_capacity_follows_free_memory(cupy, monkeypatch):
    cupy.get_default_memory_pool().free_all_blocks()
    engine, capacities = choose("cupy"), []
    for free in (1 << 30, 4 << 30):
        monkeypatch.setattr(cupy.cuda.runtime, "memGetInfo", lambda free=free: (free, 8 << 30))
        capacities.append(engine.capacity())
    assert capacities[1] == pytest.approx(4 * capacities[0], 0.1)


def test_memory_a_pixel_and_a_full_device(cupy):
    pool, images = cupy.cuda.MemoryPool(), [np.tile(bars(100, 100), (3, 3, 1))] * 4
    wanted = plain(find(images, "numpy"))
    with cupy.cuda.using_allocator(pool.malloc):
        find(images[:1], "cupy")
        peak = pool.total_bytes()  # a pool keeps all that it ever took
        assert peak < 40 * 300 * 300
        pool.set_limit(size=2 * peak)
        assert plain(find(images, "cupy")) == wanted
