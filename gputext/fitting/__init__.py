"""Fits the contrast method's decisions to labelled images. Needs the extra `fit`."""

from gputext.fitting.adapting import Fit, fit

__all__ = ["Fit", "fit"]
