"""The detector's outputs, which are int8 in `UNIT`s.

As DBNet does (arXiv:1911.08947), it predicts a mask in which each line is shrunk, so that
neighbours do not touch. A connected region of that mask is a text kernel, as in PSENet
(arXiv:1806.02559). The mask has half the size of its level.
"""

from gputext.methods.contrast.context import UNIT
from gputext.tables import Columns

SHRINK = 30  # hundredths of a line's height, by which it is shrunk on every side
LEAST_HEIGHT, MOST_HEIGHT = 5, 48  # pixels of a level, between which a line is in that level's mask
OCTAVE = 2 * UNIT  # of `CellOutput.height`
USUAL_HEIGHT = 16  # pixels, where that is 0
WHOLE_TURN = 4 * UNIT  # the length of `LineOutput`'s vector, where the detector is sure


class CellOutput(Columns):
    """For each cell of 4 x 4 pixels. All but `height` are logits."""

    mask00 = "its upper left quarter is in the shrunk mask"
    mask01 = "the same, upper right"
    mask10 = "the same, lower left"
    mask11 = "the same, lower right"
    text = "it lies on text, even if that is too small for this level's mask"
    height = "of that text, in OCTAVEs from USUAL_HEIGHT"
    closer = "text near it is too small or too tight for this level"
    closest = "that is too small for the next finer level too"


class LineOutput(Columns):
    """For each 2 x 2 cells, of the line there."""

    axis_x = "the cosine of twice its angle"
    axis_y = "the sine of twice its angle"
    dark = "logit that it is darker than its paper"
    standing = "logit that its characters stand upright in a column"
    square = "logit that its characters fill squares"
