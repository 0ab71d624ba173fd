"""Files that decoders get wrong: each must give its picture, or an error."""

import io
import logging
import multiprocessing
import re
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pypdfium2
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from pictures import document, encoded, page, tiny
from PIL import Image, ImageOps

from gputext import ImageError, detect, detect_many
from gputext.images import jpeg
from gputext.images.kinds import starts_like_image
from gputext.images.reading import open_document, read, read_page
from gputext.images.tiff import Tiff

AWKWARD = Path(__file__).parent / "fixtures" / "awkward"
PAGE = page()
COLOUR = np.dstack([PAGE, PAGE // 2 + 100, np.full_like(PAGE, 200)])
DEEP = COLOUR * np.uint16(257)
BITS = PAGE > 127


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def spoilt(data, start, count=60):
    return data[:start] + bytes(count) + data[start + count :]


def flate_pdf(picture):
    pdf = pypdfium2.PdfDocument.new()
    image, (height, width) = pypdfium2.PdfImage.new(pdf), picture.shape
    image.set_bitmap(pypdfium2.PdfBitmap.from_pil(Image.fromarray(picture)))
    image.set_matrix(pypdfium2.PdfMatrix().scale(width, height))
    (sheet := pdf.new_page(width, height)).insert_obj(image)
    sheet.gen_content()
    pdf.save(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(scope="module")
def clean():
    return detect(AWKWARD / "clean.png")


@pytest.mark.parametrize("path", sorted(AWKWARD.glob("same-*")), ids=lambda path: path.name)
def test_an_awkward_file_gives_the_clean_pages_text(path, clean):
    result = detect(path)
    assert len(result.lines) == len(clean.lines) == 8
    assert len(result.words) == pytest.approx(len(clean.words), rel=0.1)
    factors = np.divide(clean.shape, result.shape)[::-1]
    assert_allclose(result.lines.xyxy * np.tile(factors, 2), clean.lines.xyxy, atol=4)


@pytest.mark.parametrize("path", sorted(AWKWARD.glob("damaged-*")), ids=lambda path: path.name)
def test_a_damaged_file_is_an_error_and_nothing_is_printed(path, capfd):
    with pytest.raises(ImageError, match=f"{path.name}.*damaged"):
        detect(path)
    assert capfd.readouterr() == ("", "")


TIFFS = {
    **{name: (COLOUR, {"compression": name}) for name in ("lzw", "zlib", "zstd", "lzma")},
    "big": (COLOUR, {"bigtiff": True}),
    "tiled planes": (
        DEEP.transpose(2, 0, 1),
        {"photometric": "rgb", "planarconfig": "separate", "tile": (32, 48)},
    ),
    "10 bits in 16": (COLOUR * np.uint16(4), {}),
    "big-endian doubles": (COLOUR / 255, {"photometric": "rgb", "byteorder": ">"}),
    "a spare channel": (np.dstack([COLOUR, 0 * PAGE]), {"extrasamples": ["unspecified"]}),
    "deep CMYK": (np.dstack([~DEEP, 0 * PAGE]), {"photometric": "separated"}),
    "palette": (
        PAGE,
        {"colormap": np.uint16([range(256), np.arange(256) // 2 + 100, [200] * 256]) * 257},
    ),
}


@pytest.mark.parametrize("name", TIFFS)
def test_every_kind_of_colour_tiff(name):
    array, options = TIFFS[name]
    assert_array_equal(read(tiff(array, **options)), COLOUR, strict=True)


@pytest.mark.parametrize(
    ("array", "options", "wanted"),
    [
        (PAGE * np.uint16(16), {"bitspersample": 12}, PAGE),
        (PAGE >> 4, {"bitspersample": 4}, (PAGE >> 4) * 17),
        (~PAGE * np.uint16(257), {"photometric": "miniswhite"}, PAGE),
        (~BITS, {"photometric": "miniswhite"}, BITS * 255),
        (np.dstack([~PAGE] * 2), {"photometric": "minisblack", "extrasamples": [1]}, ~PAGE),
    ],
    ids=["packed 12 bits", "4 bits", "white is zero", "1 bit", "premultiplied alpha"],
)
def test_every_kind_of_grey_tiff(array, options, wanted):
    assert_array_equal(read(tiff(array, **options)), wanted)


@pytest.mark.parametrize(
    ("mode", "compression"), [("YCbCr", "tiff_lzw"), ("YCbCr", "jpeg"), ("LAB", None)]
)
def test_tiffs_in_other_colour_spaces(mode, compression):
    first, second = (Image.fromarray(each).convert(mode) for each in (~COLOUR, COLOUR))
    file = encoded(first, "TIFF", compression=compression, save_all=True, append_images=[second])
    assert abs(read(file, page=2) - COLOUR.astype(int)).mean() < 4


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
@pytest.mark.parametrize("tags", [{}, {262: 0}, {266: 2}, {278: 7}, {305: "a\0b", 65000: "own"}])
def test_faxes(compression, tags):
    file = encoded(BITS, "TIFF", compression=compression, tiffinfo=tags)
    assert_array_equal(read(file), BITS * 255)


@pytest.mark.skipif(sys.platform != "linux", reason="this is about fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fax_is_read_before_and_after_a_fork():
    file = encoded(np.tile(BITS, (9, 3)), "TIFF", compression="group4")
    wanted = read(file)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(read, [file]).get(60), wanted)


@pytest.mark.parametrize("orientation", [1, 6])
def test_squashed_pixels_are_answered_in_the_files_coordinates(orientation):
    wide = page(size=(840, 300), font_size=84)
    squashed = Image.fromarray(wide).resize((840, 100), Image.Resampling.BOX)
    stored, dpi = squashed, (300, 100)
    if orientation == 6:
        stored, dpi = squashed.transpose(Image.Transpose.ROTATE_90), dpi[::-1]
    file = encoded(stored, "TIFF", dpi=dpi, tiffinfo={274: orientation})
    result, square = detect(file, explain=True), detect(wide)
    assert (result.shape, result.dpi) == ((100, 840), (300, 100))
    assert_allclose(result.words.xyxy, square.words.xyxy / (1, 3, 1, 3), atol=2)
    assert (result.mask == (np.asarray(squashed) < 128)).mean() > 0.99
    assert result.coverage == pytest.approx(square.coverage, rel=0.1)
    stage = result.stages[0]
    assert np.multiply(stage.regions.shape, stage.scale) == pytest.approx(result.shape, abs=2)


def test_each_page_of_a_long_tiff_costs_the_same():
    class Counting(io.BytesIO):
        reads = 0

        def read(self, *size):
            self.reads += 1
            return super().read(*size)

    def reads(pages):
        file = Counting(tiff(np.zeros((pages, 8, 8), np.uint8), photometric="minisblack"))
        book = Tiff(file, 64)
        assert [book.read(index).pixels.shape[:2] for index in range(pages)] == [(8, 8)] * pages
        return file.reads

    assert reads(400) <= 10.5 * reads(40)


@pytest.mark.parametrize("compression", ["tiff_adobe_deflate", "tiff_lzw", "group4"])
def test_a_damaged_page_costs_only_its_own_result(compression, capfd):
    file = document([BITS] * 3, compression=compression)
    start = tifffile.TiffFile(io.BytesIO(file)).pages[1].dataoffsets[0]
    results = detect_many([spoilt(file, start + 100)])
    assert [type(result.error) for result in results] == [type(None), ImageError, type(None)]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("tag", "value"), [("ImageWidth", (280, 1)), ("TileWidth", 2**31)])
def test_a_tiff_whose_sizes_are_nonsense(tag, value):
    with tifffile.TiffFile(
        file := io.BytesIO(tiff(PAGE, tile=(32, 32), compression="zlib"))
    ) as tif:
        tif.pages[0].tags[tag].overwrite(value)
    with pytest.raises(ImageError, match="damaged"):
        read(file)


@pytest.mark.parametrize("channels", [slice(0, 2), slice(0, 3), slice(0, 4)])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_colour_pngs(channels, bits):
    shallow = np.dstack([COLOUR, ~PAGE])[..., channels]
    file = imagecodecs.png_encode(shallow.astype(np.uint16) << (bits - 8))
    assert_array_equal(read(file), read(shallow))
    with pytest.raises(ImageError, match="truncated"):
        read(file[: len(file) // 2])


@pytest.mark.parametrize("kind", ["TGA", "BMP"])
def test_alpha_that_is_all_zero_is_unused(kind):
    assert_array_equal(read(encoded(np.dstack([COLOUR, 0 * PAGE]), kind)), COLOUR)


@pytest.mark.parametrize(
    ("array", "hot", "wanted"),
    [
        (PAGE * np.uint16(16), 65535, PAGE),
        (COLOUR * np.uint16(4), 65535, COLOUR),
        (PAGE.astype(np.int32), -(2**31), PAGE),
        (PAGE / np.float32(255), 3e38, PAGE),
        (PAGE / 255, 255, PAGE),
        (PAGE / 255, -9999, PAGE),
        *[(BITS.astype(kind), hot, BITS * 255) for kind in ("u1", "i8") for hot in (1, 255)],
    ],
)
@pytest.mark.filterwarnings("error")
def test_hot_pixels_do_not_decide_the_range(array, hot, wanted):
    array = array.copy()
    array[0, 0] = array[0, 90] = hot
    assert_array_equal(read(array)[1:], wanted[1:])


def test_heic():
    exif = Image.Exif()
    exif[0x0112] = 6
    heif = pillow_heif.from_pillow(Image.fromarray(COLOUR))
    heif.save(file := io.BytesIO(), quality=-1, chroma=444, exif=exif.tobytes())
    assert abs(read(file) - np.rot90(COLOUR, -1).astype(int)).max() < 4
    with pytest.raises(ImageError, match="max_pixels"):
        read(file, max_pixels=PAGE.size - 1)


def test_heic_without_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r"gputext\[heic\]"):
        detect(b"\0\0\0\x18ftypheic" + bytes(64))


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("size", [(100, 280), (64, 96), (40, 16), (90, 160), (3, 700)])
def test_jpeg_xl(size, container):
    picture = np.resize(DEEP, (*size, 3))
    file = imagecodecs.jpegxl_encode(picture, lossless=True, effort=1, usecontainer=container)
    assert_array_equal(read(file), picture >> 8)
    assert starts_like_image(file[:16])
    with pytest.raises(ImageError, match=f"{size[1]} x {size[0]} = "):
        read(file, max_pixels=size[0] * size[1] - 1)
    for end in (13, 30, len(file) - 5):
        with pytest.raises(ImageError, match="truncated"):
            read(file[:end])


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}])
def test_a_jpeg_gives_what_pillow_gives(options):
    file = encoded(COLOUR, "JPEG", **options)
    wanted = np.asarray(Image.open(io.BytesIO(file)))
    assert_array_equal(jpeg.decode(file), wanted)
    sloppy = file.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1)
    for harmless in (file[:-2], file + b"trailer", sloppy):
        assert_array_equal(read(harmless), wanted)


def test_a_jpeg_that_lost_part_of_its_data_is_an_error():
    file = encoded(COLOUR, "JPEG")
    with pytest.raises(ImageError, match="damaged"):
        read(file[: len(file) // 2] + file[-200:])


@pytest.mark.parametrize(("max_side", "factor"), [(841, 1), (422, 1), (421, 2), (200, 4), (50, 8)])
def test_the_jpeg_decoder_does_the_shrinking(max_side, factor):
    exif = Image.Exif()
    exif[0x0112] = 5
    file = encoded(page(size=(841, 299), font_size=84), "JPEG", exif=exif)
    picture = read_page(open_document(file, 200, 10**9), 0, 10**9, max_side)
    assert picture.shape == (841, 299)
    whole = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    assert picture.pixels.shape == (-(-841 // factor), -(-299 // factor))
    assert abs(picture.pixels - np.asarray(whole.reduce(factor), int)).mean() < 3


def test_a_shrunk_jpeg_is_answered_in_its_own_coordinates():
    large = page(size=(1123, 397), font_size=112)
    result = detect(encoded(large, "JPEG", quality=95), max_side=270)
    assert result.mask.shape == large.shape
    assert_allclose(result.lines.xyxy, detect(large).lines.xyxy, atol=8)


def test_a_huge_pdf_page_is_drawn_at_max_side():
    file = encoded(PAGE, "PDF", resolution=2, quality=95)
    with pytest.raises(ImageError, match="max_pixels"):
        detect(file)
    result = detect(file, max_side=560)
    assert (result.shape, result.dpi) == ((10_000, 28_000), (200, 200))
    assert_allclose(result.lines.xyxy / 100, detect(PAGE).lines.xyxy, atol=2)


def test_a_pdf_whose_scan_is_damaged_part_way():
    with_jpeg, with_flate = encoded(PAGE, "PDF"), flate_pdf(PAGE)
    assert read(with_flate, dpi=72)[..., 0].tolist() == PAGE.tolist()
    middle = with_jpeg.index(b"\xff\xda") + 500
    cut = with_jpeg[:middle] + b"\xff\xd9" + with_jpeg[middle + 2 :]
    start = re.search(rb"/Image.*?stream\r?\n", with_flate, re.DOTALL).end()
    assert zlib.decompress(with_flate[start:])
    for file in cut, spoilt(with_flate, start + 500):
        with pytest.raises(ImageError, match="damaged"):
            read(file)


def fax_pdf(compression, parameters, spoil=False, **tags):
    """A page that is one fax-coded image."""
    file = encoded(BITS, "TIFF", compression=compression, **tags)
    stored, (height, width) = tifffile.TiffFile(io.BytesIO(file)).pages[0], BITS.shape
    data = file[stored.dataoffsets[0] :][: stored.databytecounts[0]]
    data = spoilt(data, len(data) // 3, 20) if spoil else data
    drawing = f"{width} 0 0 {height} 0 0 cm /I Do"
    head = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents 4 0 R
/Resources<</XObject<</I 5 0 R>>>>>> endobj
4 0 obj <</Length {len(drawing)}>> stream\n{drawing}\nendstream endobj
5 0 obj <</Subtype/Image/Width {width}/Height {height}/BitsPerComponent 1/ColorSpace/DeviceGray
/Filter/CCITTFaxDecode/DecodeParms<</BlackIs1 true/Columns {width}{parameters}>>
/Length {len(data)}>> stream\n"""
    return head.encode() + data + b"\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF\n"


@pytest.mark.parametrize(
    ("compression", "parameters", "tags"),
    [
        ("group4", "/K -1", {}),
        ("group3", "/EndOfLine true", {}),
        ("group3", "/K 4/EndOfLine true", {292: 1}),
        ("tiff_ccitt", "/EncodedByteAlign true", {}),
    ],
)
def test_a_fax_in_a_pdf_is_read_quietly_or_refused(compression, parameters, tags, caplog):
    sound = fax_pdf(compression, parameters, tiffinfo=tags)
    assert_array_equal(read(sound, dpi=72)[..., 0], BITS * 255)
    assert not caplog.records
    with pytest.raises(ImageError, match="damaged"):
        read(fax_pdf(compression, parameters, spoil=True, tiffinfo=tags))


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt"])
def test_a_damaged_fax_is_refused_even_with_logging_off(compression, monkeypatch):
    monkeypatch.setattr(logging.getLogger("imagecodecs"), "disabled", True)
    file = encoded(BITS, "TIFF", compression=compression)
    stored = tifffile.TiffFile(io.BytesIO(file)).pages[0]
    with pytest.raises(ImageError, match="damaged"):
        read(spoilt(file, stored.dataoffsets[0] + stored.databytecounts[0] // 2, 20))


def test_an_image_that_mentions_pdf_is_still_an_image():
    assert read(encoded(tiny(), "JPEG", comment="%PDF-1.4")).shape == tiny().shape
