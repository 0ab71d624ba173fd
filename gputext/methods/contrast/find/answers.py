"""What the finding network says. Its answers are int8, in `UNIT`s."""

from gputext.methods.contrast.scene import UNIT
from gputext.tables import Columns

SHRINK = 30  # hundredths of a line's height, by which its core is smaller on every side
LEAST_HEIGHT, MOST_HEIGHT = 5, 48  # pixels of a level, between which lines have cores there
OCTAVE = 2 * UNIT  # of `Place.height`
USUAL_HEIGHT = 16  # pixels, where that is 0
WHOLE_TURN = 4 * UNIT  # the length of `Trait`'s vectors, where the network is sure


class Place(Columns):
    """For each cell."""

    core00 = "evidence that its upper left quarter is in the core of a line"
    core01 = "the same, upper right"
    core10 = "the same, lower left"
    core11 = "the same, lower right"
    text = "evidence that it lies on text, even if that is too small to have a core"
    height = "of that text, in OCTAVEs from USUAL_HEIGHT"
    closer = "evidence that text near it is too small or too tight for this level"
    closest = "evidence that it is too small for the next finer level too"


class Trait(Columns):
    """For each 2 x 2 cells, of the text there."""

    axis_x = "the cosine of twice its angle"
    axis_y = "the sine of twice its angle"
    dark = "evidence that it is darker than its paper"
    standing = "evidence that its characters stand upright in a column"
    square = "evidence that its characters fill squares"
