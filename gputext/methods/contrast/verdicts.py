"""What can become of a text kernel or of a component, in the order of the stages."""

from gputext.methods.rules import meanings
from gputext.tables import Columns


class Verdict(Columns):
    """Each with what the `value` and `limit` of `Result.regions` count."""

    text = ""
    weak_core = "logit for the text kernel"
    repeated = "percent of it that better text kernels cover"
    faint = "range of its line's tones"
    no_ink = "lines that its ink made"
    next_line = "it lies wholly beside the line, and runs out of its crop"
    stray = "logit that the ink belongs to its line"
    claimed = "claim of its line, beside that of the line which took the ink"
    low_score = "score of its line, in thousandths"


VERDICTS = meanings(Verdict)
