"""DICOM files, read by pydicom, as a viewer shows them."""

import contextlib
import functools
import os
import threading
from typing import IO, Any

import imagecodecs

from gputext.errors import ImageError
from gputext.images.dicom_grey import shown
from gputext.images.document import Document, PagePixels, decoding
from gputext.support.extras import require

_DEFERRED = 2**16  # bytes; a larger element, such as the pixels, is read when it is needed
_PIXELS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_PLUGIN = "gputext"
# By transfer syntax. pydicom's own choice for these, GDCM, ends the process at a damaged file.
_CODECS = {
    f"1.2.840.10008.1.2.4.{number}": codec
    for codec, numbers in {
        "jpeg8": (51, 57, 70),
        "jpegls": (80, 81),
        "jpeg2k": (90, 91, 201, 202, 203),
    }.items()
    for number in numbers
}


class Dicom(Document):
    """Each frame is a page."""

    def __init__(self, file: IO[bytes]) -> None:
        pydicom = require("pydicom", "dicom", ImageError)
        self._file, self._lock = file, threading.Lock()
        with decoding():
            self._scan = scan = pydicom.dcmread(file, defer_size=_DEFERRED, force=True)
            if not any(name in scan for name in _PIXELS):
                raise ImageError("the DICOM file holds no pixels: it is a report, or is truncated")
            if "TransferSyntaxUID" not in scan.file_meta:  # a file with no preamble
                implicit, uid = scan.original_encoding[0], pydicom.uid
                syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
                scan.file_meta.TransferSyntaxUID = syntax
            frames = int(scan.get("NumberOfFrames") or 1)
            if not 0 < frames <= file.seek(0, os.SEEK_END):
                raise ValueError(f"it claims {frames:,} frames")
            self.sizes, self.paged = [(int(scan.Columns), int(scan.Rows))] * frames, frames > 1

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        from pydicom.pixels import apply_color_lut, pixel_array

        with self._lock, decoding():
            scan = self._scan
            stored = pixel_array(
                scan, index=index, decoding_plugin=_plugin(scan.file_meta.TransferSyntaxUID)
            )
            if scan.PhotometricInterpretation == "PALETTE COLOR":
                return PagePixels(apply_color_lut(stored, scan))
            if stored.ndim == 3:
                return PagePixels(stored)
            return PagePixels(shown(stored, scan, index))

    def close(self) -> None:
        self._file.close()


@functools.cache
def _plugin(syntax: str) -> str:
    """The name of a decoder that pydicom can use: ours, which it is first told of, or Pillow."""
    from pydicom import pixels, uid

    try:
        decoder = pixels.get_decoder(syntax)
    except NotImplementedError:
        name = uid.UID(syntax).name
        raise ImageError(f"DICOM in {name} is not supported: export its frames or video") from None
    if syntax not in _CODECS:
        return "pillow" if syntax == uid.JPEGBaseline8Bit else ""
    with contextlib.suppress(ValueError):  # another thread has done it
        decoder.add_plugin(_PLUGIN, (__name__, "_decode_frame"))
    return _PLUGIN


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plug-in's module."""
    return syntax in _CODECS


def _decode_frame(data: bytes, runner: Any) -> bytes:
    codec = _CODECS[runner.transfer_syntax]
    in_colour = codec == "jpeg8" and runner.samples_per_pixel == 3
    as_stored = {"colorspace": "RGB", "outcolorspace": "RGB"} if in_colour else {}
    frame = getattr(imagecodecs, f"{codec}_decode")(data, **as_stored)
    runner.set_option("planar_configuration", 0)
    return frame.astype(runner.pixel_dtype).tobytes()
