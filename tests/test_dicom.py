"""DICOM files give the picture that a viewer shows, or an error."""

import io
import sys
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from commands import counts, run
from numpy.testing import assert_allclose, assert_array_equal
from pictures import page
from pydicom import uid
from shards import write_zip

from gputext import ImageError, detect, detect_many
from gputext.images.reading import read

PAGE = page()
DEEP = PAGE.astype(np.uint16) * 16
ENCODERS = {
    uid.JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=16),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, codecformat="j2k", reversible=True),
}


def dicom(pixels, kind="MONOCHROME2", syntax=None, preamble=True, **elements):
    scan = pydicom.Dataset()
    scan.SOPClassUID = uid.SecondaryCaptureImageStorage
    scan.set_pixel_data(pixels, kind, 8 * pixels.itemsize)
    scan.update(elements)
    if syntax in ENCODERS:
        scan.PixelData = pydicom.encaps.encapsulate([ENCODERS[syntax](pixels)])
    elif syntax == uid.RLELossless:
        scan.compress(syntax)
    scan.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
    if not preamble:
        del scan.file_meta
    scan.save_as(file := io.BytesIO(), enforce_file_format=preamble, implicit_vr=not preamble)
    return file.getvalue()


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ExplicitVRLittleEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
        *ENCODERS,
    ],
    ids=lambda syntax: syntax.keyword,
)
@pytest.mark.filterwarnings("ignore:End of file")
def test_each_compression_is_read_and_a_truncated_file_is_refused(syntax, tmp_path):
    (tmp_path / "scan").write_bytes(file := dicom(np.tile(DEEP, (2, 1)), syntax=syntax))
    for image in file, tmp_path / "scan":
        assert_array_equal(read(image), np.tile(PAGE, (2, 1)))
    with pytest.raises(ImageError, match="truncated"):
        read(file[: len(file) * 3 // 4])


def test_grey_is_shown_through_its_window():
    assert_array_equal(read(dicom(4080 - DEEP, "MONOCHROME1")), PAGE)
    stored = PAGE.astype(np.int16) + 1000
    stored[:4], stored[-4:] = -2000, 30_000
    window = {"WindowCenter": [103.5, 600], "WindowWidth": [255, 2000]}
    file = dicom(stored, RescaleIntercept=-1024, RescaleSlope=1, **window)
    assert_allclose(read(file)[4:-4], PAGE[4:-4], atol=1)


def test_colour_and_palettes():
    colour = np.dstack([PAGE, PAGE // 2, 255 - PAGE])
    assert_array_equal(read(dicom(colour, "RGB")), colour)
    as_ybr = pydicom.pixels.convert_color_space(colour, "RGB", "YBR_FULL")
    assert_allclose(read(dicom(as_ybr, "YBR_FULL")), colour, atol=2)
    levels, palette = np.arange(256, dtype="<u2"), {}
    for name, values in ("Red", levels), ("Green", levels // 2), ("Blue", 255 - levels):
        palette[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        palette[f"{name}PaletteColorLookupTableData"] = (values * 257).tobytes()
    assert_array_equal(read(dicom(PAGE, "PALETTE COLOR", **palette)), colour)


def test_each_frame_is_a_page():
    frames = [PAGE, page("Later")]
    results = list(detect_many([dicom(np.stack(frames), syntax=uid.RLELossless)]))
    assert results == list(map(detect, frames))
    assert [(result.page, result.page_count) for result in results] == [(1, 2), (2, 2)]


def test_no_scan_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    files = {"IM0001": dicom(DEEP), "a.dcm": dicom(DEEP), "1.2.3": dicom(DEEP, preamble=False)}
    for name, data in files.items():
        Path("in", name).write_bytes(data)
    command = f"detect in {write_zip('a.zip', files.items())} -o out --redact fill"
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pydicom", None)
        output = run(command, 1)
    assert (counts(output), output.err.count("gputext[dicom]")) == ([0, 0, 6], 6)
    assert counts(run(command)) == [6, 0, 0]
    assert all((read(f"out/{name}.redacted.png") == 255).all() for name in files)


def item(**elements):
    (held := pydicom.Dataset()).update(elements)
    return [held]


def table(entries, first, form):
    """Of 8-bit entries, as numbers or as bytes, which are packed or not."""
    (held,) = item(LUTDescriptor=[len(entries), first, 8])
    data = entries.tolist() if form is list else entries.astype(form).tobytes()
    held.add_new("LUTData", "US" if form is list else "OW", data)
    return [held]


def bordered(level, pixels=DEEP // 8 + 1000, width=4):
    pixels = pixels.copy()
    pixels[:width] = level
    return pixels


HOT = DEEP // 8
HOT[0, 0] = 65535
WINDOW = item(WindowCenter=255, WindowWidth=510)
GROUP = item(
    FrameVOILUTSequence=WINDOW,
    PixelValueTransformationSequence=item(RescaleSlope=1, RescaleIntercept=-1000),
)
RAMP = np.arange(4096) // 16
HIDING = {
    "hot pixel": dicom(HOT),
    "padding": dicom(bordered(65535), PixelPaddingValue=65535),
    "range of padding": dicom(
        bordered(65000), PixelPaddingValue=65535, PixelPaddingRangeLimit=60_000
    ),
    "all else is padding": dicom((PAGE > 127) * np.uint16(900), PixelPaddingValue=900),
    "shared window": dicom(bordered(65535), SharedFunctionalGroupsSequence=GROUP),
    "own window": dicom(bordered(65535), PerFrameFunctionalGroupsSequence=GROUP),
    "table": dicom(DEEP // 256 * 256 + 512, VOILUTSequence=table(RAMP, 512, list)),
    "table of words": dicom(DEEP // 256 * 256, VOILUTSequence=table(RAMP, 0, "<u2")),
    "table of bytes": dicom(DEEP // 256 * 256, VOILUTSequence=table(RAMP, 0, "u1")),
    "four bits": dicom(PAGE // 16, BitsStored=4, HighBit=3),
    "one bit": dicom(
        PAGE,
        "MONOCHROME1",
        PixelData=pydicom.pixels.pack_bits(PAGE < 128),
        **{"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0},
    ),
    "empty slope": dicom(DEEP, RescaleSlope="", RescaleIntercept=""),
}


@pytest.mark.parametrize("kind", HIDING)
def test_nothing_hides_a_burned_in_name(kind):
    shown = read(HIDING[kind]).astype(int)[4:]
    assert shown[PAGE[4:] == 255].min() - shown[PAGE[4:] == 0].max() > 200
    assert len(detect(HIDING[kind]).lines) == 2


def test_each_frame_has_its_own_window():
    windows = [item(WindowCenter=centre, WindowWidth=255) for centre in (127.5, 9127.5)]
    groups = [item(FrameVOILUTSequence=window)[0] for window in windows]
    frames = np.stack([bordered(65535, PAGE + np.uint16(offset)) for offset in (0, 9000)])
    file = dicom(frames, PerFrameFunctionalGroupsSequence=groups)
    for number in 1, 2:
        assert_array_equal(read(file, page=number), PAGE)


@pytest.mark.parametrize("syntax", [uid.MPEG4HP41, uid.HEVCMP51])
def test_a_video_in_dicom_is_unsupported_and_not_damaged(syntax):
    file = dicom(PAGE, syntax=syntax, PixelData=pydicom.encaps.encapsulate([b"film"]))
    with pytest.raises(ImageError, match=r"^DICOM in .* is not supported"):
        read(file)
