"""The same picture gives the same pixels however it arrives, and bad input a clear error."""

import io
import os
import struct
import sys
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from pictures import document, encoded, numbered, page, tiny
from PIL import Image, ImageOps, TiffImagePlugin

import gputext
from gputext import ImageError, backends, detect
from gputext.images.reading import read

PAGE = page()
COLOUR = np.dstack([PAGE, PAGE // 2 + 100, np.full_like(PAGE, 200)])
EXPOSURES = {"full": PAGE, "faint": PAGE // 12 + 100, "dark": PAGE // 8 + 20}
TYPES = {
    "16 bits": lambda p: p.astype(np.uint16) * 257,
    "16 bits, shifted": lambda p: p.astype(np.uint16) << 8,
    "16 bits, big-endian": lambda p: (p.astype(np.uint16) * 257).astype(">u2"),
    "12 bits": lambda p: np.rint(p * (4095 / 255)).astype(np.uint16),
    "12 bits, shifted": lambda p: p.astype(np.int16) << 4,
    "15 bits": lambda p: p.astype(np.int16) << 7,
    "16 bits, signed": lambda p: (p.astype(np.int32) * 257 - 32768).astype(np.int16),
    "8 bits, signed": lambda p: (p.astype(np.int16) - 128).astype(np.int8),
    "32 bits": lambda p: p.astype(np.uint32) * 0x01010101,
    "64 bits": lambda p: p.astype(np.uint64) * 0x0101010101010101,
    "8 bits in 16": lambda p: p.astype(np.uint16),
    "8 bits in 64": lambda p: p.astype(np.int64),
    "16 bits in 32": lambda p: p.astype(np.int32) * 257,
    "half, to 1": lambda p: (p / 255).astype(np.float16),
    "float, to 1": lambda p: (p / 255).astype(">f4"),
    "double, to 255": lambda p: p.astype(np.float64),
    "float, to 65535": lambda p: p.astype(np.float32) * 257,
}


class Foreign:
    """An array of another library: it has DLPack and nothing else."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def grey(pixels):
    if pixels.ndim == 3:
        assert_array_equal(pixels, pixels[..., :1].repeat(3, 2))
        return pixels[..., 0]
    return pixels


def claiming(width, height):
    """A PNG whose header promises far more than follows."""
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    file = encoded(PAGE)
    return file[:12] + header + struct.pack(">I", zlib.crc32(header)) + file[33:]


@pytest.mark.parametrize("exposure", EXPOSURES)
@pytest.mark.parametrize("kind", TYPES)
def test_every_number_type_gives_the_same_pixels(kind, exposure):
    array = TYPES[kind](EXPOSURES[exposure])
    array.flags.writeable = False
    assert_array_equal(read(array), EXPOSURES[exposure], strict=True)


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_noisy_sensor_keeps_its_contrast(bits):
    noise = np.random.default_rng(0).integers(0, 1 << bits - 8, PAGE.shape)
    assert_array_equal(read(((PAGE.astype(int) << bits - 8) + noise).astype(np.uint16)), PAGE)


@pytest.mark.parametrize(
    "array",
    [PAGE / 127.5 - 1, (PAGE / 255 - 0.45) / 0.225, PAGE / 40, PAGE.astype(int) * 3 - 500],
    ids=["-1 to 1", "standardised", "radiance", "negative integers"],
)
def test_other_ranges_are_neither_clipped_nor_black(array):
    assert_array_equal(read(array), PAGE)


def test_overshoot_is_clipped():
    assert_array_equal(read(np.array([[-0.05, 0.2, 1.1]])), [[0, 51, 255]])
    assert_array_equal(read(np.array([[-9.0, 51, 270]])), [[0, 51, 255]])


def test_layouts():
    assert_array_equal(read(PAGE > 127), (PAGE > 127) * 255)
    assert_array_equal(read(PAGE[..., None]), PAGE)
    assert_array_equal(read(PAGE[None]), PAGE)
    for array in (
        np.asfortranarray(COLOUR),
        COLOUR[::-1, ::-1].copy()[::-1, ::-1],
        COLOUR.repeat(2, 1)[:, ::2],
        COLOUR.transpose(2, 0, 1).copy(),
        Foreign(COLOUR),
    ):
        assert read(array).flags.c_contiguous
        assert_array_equal(read(array), COLOUR)


@given(
    arrays.arrays(
        st.sampled_from(["?", "i1", "u1", "<i2", ">u2", ">i4", "u4", "i8", "u8", "f2", "f4", "f8"]),
        st.tuples(st.integers(1, 4), st.integers(1, 4), st.integers(1, 4)),
        elements={"allow_nan": False, "allow_infinity": False},
    )
)
def test_any_array_gives_pixels_and_is_left_alone(array):
    before = array.copy()
    with warnings.catch_warnings(action="error"):
        pixels = read(array)
    assert pixels.dtype == np.uint8
    assert pixels.shape == array.shape[:2] + (3,) * (array.shape[2] > 2)
    assert_array_equal(array, before)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("PNG", mode, {}) for mode in ("L", "LA", "P", "RGB", "RGBA")],
        *[("TIFF", mode, {}) for mode in ("L", "P", "CMYK", "I", "F")],
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("WEBP", "RGB", {"lossless": True}),
        ("GIF", "L", {}),
        ("BMP", "RGB", {}),
    ],
)
def test_every_lossless_file_gives_the_same_pixels(kind, mode, options):
    file = encoded(Image.fromarray(PAGE).convert(mode), kind, **options)
    assert_array_equal(grey(read(file)), PAGE)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg(mode):
    file = encoded(Image.fromarray(PAGE).convert(mode), "JPEG", quality=98)
    assert abs(np.atleast_3d(read(file)).mean(2) - PAGE).max() < 12


@pytest.mark.parametrize("options", [{"kind": "PNG"}, {"kind": "TIFF", "compression": "group4"}])
def test_one_bit_files(options):
    assert_array_equal(read(encoded(PAGE > 127, **options)), (PAGE > 127) * 255)


@pytest.mark.parametrize("exposure", EXPOSURES)
@pytest.mark.parametrize("depth", ["16 bits", "16 bits, big-endian", "12 bits"])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_deep_files_are_not_clipped(kind, depth, exposure):
    picture = EXPOSURES[exposure]
    assert_array_equal(read(encoded(TYPES[depth](picture), kind)), picture)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "JPEG"])
def test_orientations(kind, orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / "turned"
    path.write_bytes(encoded(PAGE, kind, exif=exif))
    with io.BytesIO(path.read_bytes()) as file:
        upright = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    assert upright.shape[:2] == (PAGE.shape if orientation < 5 else PAGE.shape[::-1])
    assert_array_equal(read(path), upright)
    with Image.open(io.BytesIO(path.read_bytes())) as image:
        assert_array_equal(read(image), upright)
        assert_array_equal(read(image), upright)
    with Image.open(path) as image:
        assert_array_equal(read(image), upright)
        assert image.filename == str(path)


def test_broken_metadata_is_neither_an_error_nor_a_warning():
    file = encoded(PAGE, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0broken")
    with warnings.catch_warnings(action="error"):
        filters = list(warnings.filters)
        assert read(file).shape == PAGE.shape
        assert warnings.filters == filters


def test_every_kind_of_handle(tmp_path):
    path = tmp_path / "扫描 [1] copy.JPG"  # and it is a PNG
    path.write_bytes(data := encoded(COLOUR))
    reader, writer = os.pipe()
    os.write(writer, data)
    os.close(writer)
    with open(path, "rb") as file, open(reader, "rb") as pipe, Image.open(path) as image:
        file.seek(5)
        for handle in (path, str(path), data, bytearray(data), memoryview(data), file, pipe, image):
            assert_array_equal(read(handle), COLOUR)
        assert file.tell() == 5
        assert detect(file).source == detect(image).source == detect(path).source == str(path)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "MPO"])
def test_an_animation_gives_its_first_frame(kind):
    file = document([PAGE, 255 - PAGE], kind, lossless=True, quality=98)
    assert abs(np.atleast_3d(read(file)).mean(2) - PAGE).max() < 12


@pytest.mark.parametrize(("ink", "expected"), [(0, PAGE), (255, 255 - PAGE)])
def test_text_that_is_only_in_alpha(ink, expected):
    rgba = np.dstack([np.full_like(COLOUR, ink), 255 - PAGE])
    palette = Image.frombytes("P", PAGE.shape[::-1], (255 - PAGE).tobytes())
    palette.putpalette([ink] * 768)
    in_palette = encoded(palette, transparency=bytes(range(256)))
    for image in (
        rgba,
        rgba[..., 2:],
        rgba / 255,
        rgba * np.uint16(257),
        encoded(rgba),
        in_palette,
    ):
        assert_array_equal(grey(read(image)), expected)


@pytest.mark.parametrize(
    "colours", [[(0, 0, 0), (255, 255, 255)], [(255, 0, 0), (255, 255, 0)], [(128,) * 3, (0,) * 3]]
)
def test_text_of_several_colours_on_nothing(colours):
    rgba = np.dstack([np.empty_like(COLOUR), 255 - PAGE])
    rgba[:48, :, :3], rgba[48:, :, :3] = colours
    found, clean = detect(rgba).lines.xyxy, detect(PAGE).lines.xyxy
    assert len(found) == len(clean) == 2
    assert abs(found - clean).max() <= 2


def test_what_hides_under_transparency_is_not_seen():
    alpha = np.zeros_like(PAGE)
    assert np.ptp(read(np.dstack([COLOUR, alpha]))) == 0
    alpha[:48] = 255
    assert np.ptp(read(np.dstack([PAGE, alpha]))[48:]) == 0
    two_level = np.where(PAGE < 128, 77, 200).astype(np.uint16)
    for keyed in (two_level.astype(np.uint8), two_level * 257):
        pixels = read(encoded(keyed, transparency=int(keyed.min())))
        assert set(np.unique(pixels)) == {0, 200}


@pytest.mark.parametrize("opaque", [255, 65535, 1.0, 255.0])
def test_opaque_alpha_is_no_alpha(opaque):
    assert_array_equal(read(np.dstack([COLOUR, np.full(PAGE.shape, opaque)])), COLOUR)


def test_each_page_of_a_tiff_is_reached_and_none_is_dropped():
    pictures = [numbered(number) for number in range(3)]
    file = document(pictures)
    for image in (file, Image.open(io.BytesIO(file))):
        with pytest.raises(ImageError, match="3 pages: pass page="):
            detect(image)
        for number, picture in enumerate(pictures, 1):
            assert_array_equal(read(image, page=number), picture)
        with pytest.raises(ImageError, match="no page 4"):
            detect(image, page=4)
    assert image.tell() == 0
    image.seek(1)
    assert_array_equal(read(image), pictures[1])


def test_a_tiff_cut_off_anywhere_loses_no_page_silently():
    pictures = [tiny(), 255 - tiny(), tiny()]
    for compression in (None, "tiff_lzw"):
        file = document(pictures, compression=compression)
        for end in range(8, len(file), 29):
            try:
                last = read(file[:end], page=3)
            except ImageError as error:
                assert "no page" not in str(error), end  # noqa: PT017
            else:
                assert_array_equal(last, pictures[2])


def test_a_thumbnail_is_no_page():
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for picture, reduced in ((PAGE[::4, ::4], 1), (PAGE, 0)):
            Image.fromarray(picture).save(writer, "TIFF", tiffinfo={254: reduced})
            writer.newFrame()
    assert_array_equal(read(file.getvalue()), PAGE)


def test_pdf():
    file = document([PAGE, 255 - PAGE], "PDF", resolution=100, quality=98)
    with pytest.raises(ImageError, match="2 pages"):
        detect(file)
    assert abs(grey(read(file, page=2, dpi=100)) - (255.0 - PAGE)).max() < 12
    result = detect(file, page=1, dpi=300)
    assert (result.shape, result.page, result.dpi) == ((300, 840), 1, (300, 300))
    with pytest.raises(ImageError, match="max_pixels"):
        detect(file, page=1, dpi=100_000)


def test_pdf_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(ImageError, match=r"gputext\[pdf\]"):
        detect(encoded(PAGE, "PDF"))


BAD_FILES = {
    "empty": (b"", "empty"),
    "text": (b"Dear reader,\n" * 9, "not an image"),
    "heic": (b"\0\0\0\x18ftypheic" + bytes(64), "damaged"),
    "postscript": (encoded(PAGE, "EPS"), "convert it to PDF"),
    "header": (encoded(PAGE)[:20], "truncated"),
    "huge": (claiming(30_000, 30_000), "900,000,000 pixels.*max_pixels"),
    "large": (claiming(16_000, 16_000), "16000 x 16000.*max_pixels"),
    **{
        kind: ((file := encoded(COLOUR, kind))[: len(file) * 2 // 3], "truncated")
        for kind in ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP", "PDF")
    },
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_in_one_line(name, tmp_path):
    data, cause = BAD_FILES[name]
    path = tmp_path / "scan.png"
    path.write_bytes(data)
    with pytest.raises(ImageError) as caught:
        detect(path)
    caught.match(rf"^\S*scan\.png: .*{cause}.*\Z")
    assert isinstance(caught.value, ValueError)
    assert isinstance(caught.value, gputext.Error)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros(9), "no image"),
        (np.zeros((9, 9, 9)), "no image"),
        (np.zeros((2, 9, 9, 3)), "detect_many"),
        (np.zeros((0, 9)), "empty"),
        (Image.new("L", (0, 9)), "empty"),
        (np.zeros((3, 9, 3)), "first or last"),
        (np.array([[0, np.nan]]), "NaN"),
        (np.array([[0, np.inf]]), "infinite"),
        (np.zeros((9, 9), complex), "complex"),
        (np.broadcast_to(np.float64(0), (30_000, 30_000)), "max_pixels"),
        (io.StringIO("a"), "'rb'"),
        (None, "NoneType is no image"),
        ([PAGE], "detect_many"),
        (os.curdir, "detect_many"),
    ],
)
def test_bad_input_says_what_to_pass(image, cause):
    with pytest.raises(ImageError, match=cause):
        detect(image)


def test_a_closed_file(tmp_path):
    with open(tmp_path / "scan.png", "w+b") as file:
        file.write(encoded(PAGE))
    with pytest.raises(ImageError, match=r"scan\.png: the file is closed"):
        detect(file)


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="gone"):
        detect(tmp_path / "gone.png")


def test_our_limit_counts_and_pillows_is_put_back(monkeypatch):
    files = [encoded(PAGE, kind) for kind in ("PNG", "TIFF", "GIF")] * 8
    for limit in (100, PAGE.size - 1):  # at which Pillow refuses, and at which it warns
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
        with warnings.catch_warnings(action="error"), ThreadPoolExecutor(4) as pool:
            for pixels in pool.map(lambda file: read(file, max_pixels=PAGE.size), files):
                assert_array_equal(grey(pixels), PAGE)
            with pytest.raises(ImageError, match="max_pixels"):
                read(files[0], max_pixels=PAGE.size - 1)
        assert limit == Image.MAX_IMAGE_PIXELS


def test_device_arrays_are_normalised_where_they_are(cupy, counting):
    backends.choose("cupy")  # its first use probes the device
    small = tiny()[12:28, 10:34]
    rgba = np.dstack([small, small // 2, small, 255 - small])
    for array in (
        small.T,
        rgba,
        rgba.transpose(2, 0, 1),
        small > 99,
        (small > 99).astype(np.uint8),
        rgba / np.float32(255),
        TYPES["12 bits"](small // 8 + 20),
    ):
        on_device = cupy.asarray(array)
        with counting() as counted:
            pixels = read(Foreign(on_device))
        assert counted.download_bytes <= 32
        assert counted.syncs == 0 or array.dtype not in (np.uint8, bool)
        assert pixels.flags.c_contiguous
        assert_array_equal(pixels.get(), read(array), strict=True)
