"""What can become of a region or of a part, in the order of the stages."""

from gputext.methods.rules import meanings
from gputext.tables import Columns


class Verdict(Columns):
    """Each with what the `value` and `limit` of `Result.regions` count."""

    text = ""
    speck = "longer side, in the plane's pixels"
    sparse = "percent of its box filled"
    blob = "percent left by erosion"
    faint = "step across its edge"
    halo = "spread of the step across its edge"
    unlike_a_letter = "evidence for the region"
    unlike_a_line = "evidence for its chain"
    spanned = "a longer chain that is surely text stands for it"
    needless = "evidence that its chain adds something to the others"
    unlike_text = "evidence from the network's look at it"
    repeated = "strength, beside that of another chain in its place"
    weak_track = "evidence for its track"
    no_ink = "lines that its track's ink made"
    next_line = "it lies wholly beside the line, and runs out of its strip"
    stray = "evidence that the ink belongs to its line"
    claimed = "claim of its line, beside that of the line which took the ink"
    low_score = "score of its line, in thousandths"


VERDICTS = meanings(Verdict)
