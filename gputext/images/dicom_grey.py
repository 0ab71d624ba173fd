"""The stored values of a grey DICOM frame, as the 8 bits that a viewer shows."""

from typing import Any

import numpy as np

from gputext.images.depth import extremes, spread
from gputext.tables import Array

_PADDING_STEP = 1 / 8  # of the picture's range, so that text within the padding still stands out


def shown(stored: Array, scan: Any, frame: int) -> Array:
    """Uint8: through the frame's first window or table, or else from its least to its greatest."""
    modality = _group(scan, frame, "PixelValueTransformationSequence")
    voi = _group(scan, frame, "FrameVOILUTSequence")
    if modality.get("ModalityLUTSequence"):
        values = _looked_up(stored, modality.ModalityLUTSequence[0])
    else:
        slope, intercept = modality.get("RescaleSlope") or 1, modality.get("RescaleIntercept") or 0
        values = stored if (slope, intercept) == (1, 0) else stored * float(slope) + intercept
    if voi.get("WindowWidth") and voi.get("WindowCenter") is not None:
        centre, width = (np.ravel(voi[name].value)[0] for name in ("WindowCenter", "WindowWidth"))
        grey = spread(values, centre - width / 2, centre + width / 2)
    else:
        if voi.get("VOILUTSequence"):
            values = _looked_up(values, voi.VOILUTSequence[0])
        is_bytes = values.dtype == np.uint8 and scan.BitsStored == 8
        grey = values if is_bytes else spread(values, *_range(values, _padding(stored, scan)))
    return ~grey if scan.PhotometricInterpretation == "MONOCHROME1" else grey


def _group(scan: Any, frame: int, name: str) -> Any:
    """The frame's own functional group, or the shared one, or else the whole data set."""
    own = (scan.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    groups = (*own, *(scan.get("SharedFunctionalGroupsSequence") or ()))
    return next((each[name][0] for each in groups if each.get(name)), scan)


def _looked_up(values: Array, lut: Any) -> Array:
    """pydicom's own look-up wraps the index around, if the entries have 8 bits."""
    count, first, _ = lut.LUTDescriptor
    count, entries = count or 2**16, lut.LUTData
    if isinstance(entries, bytes):
        word = ">u2" if lut.original_encoding[1] is False else "<u2"
        entries = np.frombuffer(entries, word if len(entries) >= 2 * count else np.uint8)
    return np.array(entries[:count], np.uint16).take(values.astype(np.int64) - first, mode="clip")


def _padding(stored: Array, scan: Any) -> Array:
    given = map(scan.get, ("PixelPaddingValue", "PixelPaddingRangeLimit"))
    ends = [end for end in given if end is not None]
    return (stored >= min(ends, default=np.inf)) & (stored <= max(ends, default=-np.inf))


def _range(values: Array, padding: Array) -> tuple[float, float]:
    """What is black and what is white. Hot pixels have no say, and padding has little."""
    if padding.any() and not padding.all():
        low, high = extremes(np.where(padding, np.median(values[~padding]), values))
        step = (high - low) * _PADDING_STEP or 1
        values = values.astype(float).clip(low - step, high + step)
    return extremes(values)
