"""Laying a transparent picture on a ground against which it shows."""

import numpy as np

from gputext.tables import Array, namespace

_GROUNDS = np.array([255, 0, 128, 192, 64], np.uint16)  # in order of preference
_CLEAR = 96  # a step in grey that needs no improving
_HIDING = np.maximum(_CLEAR - abs(_GROUNDS[:, None] - np.arange(256)), 0).astype(np.int32) ** 2


def flatten(colour: Array, alpha: Array) -> Array:
    """Blend uint8 (H, W, C) `colour` by uint8 (H, W) `alpha` with a grey ground. No sync."""
    xp = namespace(alpha)
    if xp is np and alpha.min() == 255:
        return colour
    weight = alpha.astype(np.uint16)
    ground = (255 - weight) * _ground(colour, alpha) + 127
    flat = xp.empty(colour.shape, np.uint8)
    for channel in range(colour.shape[2]):
        flat[..., channel] = (colour[..., channel] * weight + ground) // 255
    return flat


def _ground(colour: Array, alpha: Array) -> Array:
    """The grey that hides the least of the outlines which `alpha` draws."""
    xp = namespace(alpha)
    rim = xp.zeros(alpha.shape, bool)
    rim[:, 1:] = alpha[:, 1:] > alpha[:, :-1]
    rim[:, :-1] |= alpha[:, :-1] > alpha[:, 1:]
    # On the host the rim is few pixels; on the device, picking them out would be a sync.
    colour, alpha = (colour[rim], alpha[rim]) if xp is np else (colour, alpha * rim)
    shares = (77, 150, 29) if colour.shape[-1] == 3 else (256,)
    grey = sum(colour[..., i].astype(np.int32) * share for i, share in enumerate(shares)) >> 8
    weight = alpha.astype(np.int32) ** 2
    hidden = xp.stack([(row.take(grey) * weight).sum() for row in xp.asarray(_HIDING)])
    return xp.asarray(_GROUNDS).take(hidden.argmin().reshape(1))
