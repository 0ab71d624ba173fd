"""TIFF files, read by tifffile: every type of sample, and any number of pages."""

import operator
import struct
import threading
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from gputext.images import fax, pillow
from gputext.images.document import Document, PagePixels, decoding, oriented
from gputext.tables import Array

_COLOURS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.CFA: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.LINEAR_RAW: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MOST_SAMPLES = 8  # of one pixel
_LARGE_TILE = 1 << 24  # pixels
_INCH = {2: 1, 3: 2.54}  # in each unit of resolution
_ORIENTATION, _OLD_SUBFILE_TYPE = 274, 255


class _Directory(NamedTuple):
    offset: int
    frame: int  # its place in the file's main chain, or that of the thumbnail that it lies behind
    size: tuple[int, int]
    is_page: bool  # and not a thumbnail or a mask


class Tiff(Document):
    def __init__(self, file: IO[bytes], max_pixels: int) -> None:
        self._file, self._max_pixels, self._lock = file, max_pixels, threading.Lock()
        with decoding():
            # Its name is only for messages, and tifffile cannot take a descriptor's number.
            self._tiff = tifffile.TiffFile(file, name="file", _useframes=False)
            found = list(self._directories())
            largest = max(found, key=lambda each: each.size[0] * each.size[1])
        self._pages = [each for each in found if each.is_page] or [largest]
        self.sizes = [page.size for page in self._pages]
        self.paged = len(self._pages) > 1

    def read(self, index: int, max_side: int | None = None) -> PagePixels:
        with self._lock, decoding():
            page = self._page_at(self._pages[index].offset)
            if (colours := _colours(page)) is None:
                return pillow.frame_of(self._file, self._pages[index].frame, self._max_pixels)
            samples = _shown(page, _stored(page), colours)
            return oriented(samples, page.tags.valueof(_ORIENTATION), _dpi(page))

    def close(self) -> None:
        with self._lock:
            self._tiff.close()
            self._file.close()

    def _directories(self) -> Iterator[_Directory]:
        """Walked here, since tifffile takes a chain that breaks off for one that ends."""
        offset, seen = self._tiff.pages.first.offset, set[int]()
        while offset and offset not in seen:
            page = self._page_at(offset)
            yield (directory := _directory(page, len(seen)))
            for below in () if directory.is_page else page.subifds or ():
                yield _directory(self._page_at(below), len(seen))
            seen.add(offset)
            offset = self._next(offset)

    def _page_at(self, offset: int) -> Any:
        self._tiff.filehandle.seek(offset)
        return tifffile.TiffPage(self._tiff, index=0)

    def _next(self, offset: int) -> int:
        file, form = self._tiff.filehandle, self._tiff.tiff
        file.seek(offset)
        (tags,) = struct.unpack(form.tagnoformat, file.read(form.tagnosize))
        file.seek(offset + form.tagnosize + tags * form.tagsize)
        return struct.unpack(form.offsetformat, file.read(form.offsetsize))[0]


def _directory(page: Any, frame: int) -> _Directory:
    lesser = page.is_reduced or page.is_mask or page.tags.valueof(_OLD_SUBFILE_TYPE) == 2
    size = operator.index(page.imagewidth), operator.index(page.imagelength)
    return _Directory(page.offset, frame, size, not lesser)


def _colours(page: Any) -> int | None:
    """How many samples hold a pixel's colour. None where only Pillow can make RGB of them."""
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        return 3  # the JPEG decoder gives RGB
    return None if page.compression == COMPRESSION.OJPEG else _COLOURS.get(page.photometric)


def _stored(page: Any) -> Array:
    """(H, W, samples), as the file holds them."""
    if page.imagedepth > 1 or page.samplesperpixel > _MOST_SAMPLES:
        raise ValueError(f"a page of shape {page.shape} is no picture")
    if page.tilewidth * page.tilelength > max(4 * page.size, _LARGE_TILE):
        raise ValueError(f"its tiles of {page.tilewidth} x {page.tilelength} dwarf the page")
    ends = np.add(page.dataoffsets, page.databytecounts)
    cut_off = page.compression != COMPRESSION.NONE and ends.max() > page.parent.filehandle.size
    if cut_off or len(ends) < np.prod(page.chunked):  # tifffile would fill in what is missing
        raise EOFError("part of the page is missing")
    if page.compression in fax.COMPRESSIONS:
        return fax.decode(page)[..., None]
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return np.moveaxis(planes, 0, 2).reshape(page.imagelength, page.imagewidth, -1)


def _shown(page: Any, stored: Array, colours: int) -> Array:
    """Grey or RGB in the file's depth, with its alpha if it has one."""
    bits = np.array(page.bitspersample)  # of each sample, if they differ
    white = 1 if stored.dtype.kind == "f" else (1 << int(bits.max())) - 1
    if page.photometric != PHOTOMETRIC.PALETTE and bits.max() < 8:
        stored, white = stored.astype(np.uint8) * np.uint8(255 // white), 255
    colour, extra = stored[..., :colours], stored[..., colours : colours + 1]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = ~colour if colour.dtype.kind == "i" else white - colour
    elif page.photometric == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        colour = palette.astype(np.uint8).take(colour[..., 0], axis=0)
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colour = _scaled(white - colour[..., :3], (white - colour[..., 3:]) / np.float32(white))
    if not extra.size or page.extrasamples[:1] == (EXTRASAMPLE.UNSPECIFIED,):
        return colour[..., 0] if colour.shape[2] == 1 else colour
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        colour = _scaled(np.minimum(colour, extra), np.float32(white) / np.where(extra, extra, 1))
    return np.dstack([colour, extra])


def _scaled(samples: Array, factors: Array) -> Array:
    product = samples * factors
    return (product if samples.dtype.kind == "f" else product.round()).astype(samples.dtype)


def _dpi(page: Any) -> tuple[float, float]:
    fractions = (page.tags.valueof(name, (0, 1)) for name in ("XResolution", "YResolution"))
    x, y = (each[0] / (each[1] or 1) if isinstance(each, tuple) else each for each in fractions)
    inch = _INCH.get(page.resolutionunit, 0)
    return x * inch, y * inch
