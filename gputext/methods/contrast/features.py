"""The features of each fitted decision. A column's meaning is what `why` calls it.

Shares and comparisons are in hundredths, angles in degrees, and logits in the unit of `trees`.
Model files know a feature by its name, so one whose meaning changes needs a new name.
"""

from gputext.layout.joins import JoinFeature
from gputext.tables import Columns


class TextKernelFeature(Columns):
    """Is a text kernel that of a whole line?"""

    mask_logit = "the detector's mean logit for it"
    peak = "the detector's greatest logit for it"
    text = "how like text its place looks"
    size = "its height at its level"
    area = "its area at its level"
    level = "how far its level is shrunk"
    closer = "how much closer than the first look it was seen"
    wobble = "the unevenness of its height"
    aspect = "its length beside its height"
    fill = "how much of its band it fills"
    resistance = "how much of it survives erosion"
    bend = "how much it bends"
    slope = "how far from level it lies"
    cut_off = "how much it touches what was not looked at"
    of_image = "its height beside the image's"
    paper = "how much of the image is plain paper"
    along = "how well the writing runs along it"
    polarity = "how surely it is dark on light, or light on dark"
    square = "how Chinese it looks"
    duplicates = "how much of it was found at other sizes"
    duplicate_logit = "how surely it was found at other sizes"
    rival = "the logit for the surest text kernel in its place"
    rival_length = "the length of the longest text kernel in its place"
    crossed = "the text kernels that run across it"
    finer = "how much of it holds the text kernels of much smaller lines"
    larger = "the much higher lines that cover it"
    smaller = "the much lower lines within it"
    beside = "the logit for the surest text kernel beside it"


class LeftoverFeature(Columns):
    """Is a leftover component a character? Lengths are compared with the page's text."""

    width = "its width"
    height = "its height"
    fill = "how much of its box it fills"
    crossings = "how many strokes a row crosses in it"
    thickness = "the width of its strokes"
    beside = "the ink to its left and right"
    above = "the ink above and below it"
    far = "how like text its place looks from afar"
    near = "how like text its place looks from near"
    size = "the height of the page's text"
    page_text = "how much sure text the page has"
    others = "the number of such components on the page"
    share = "that number beside the page's text"


class ToneFeature(Columns):
    """Is a line's ink better cut by the segmenter? Tones are compared with its `step`."""

    contrast = "the range of its tones"
    step = "the step from its ink to its paper"
    colour = "how much of its contrast is colour"
    off_axis = "how much of its colours is no mix of two"
    fill = "how much of it is ink"
    size = "its height"
    ink_spread = "the unevenness of its ink"
    paper_spread = "the unevenness of its paper"
    overshoot = "how much lighter than its paper it gets"
    rim = "the tone around it beside its paper"
    rim_seen = "how much around it lies in the image"
    rim_spread = "the unevenness around it"
    roughness = "the clutter around it"
    ruled = "how much of it is underlined"
    aspect = "its length beside its height"
    network = "the detector's vote for the tone that was taken as ink"
    rim_vote = "its surroundings' vote for the same"
    line = "how like text it is"


class ComponentFeature(Columns):
    """Does a component belong to its line? Lengths are compared with the line's height."""

    layer = "whether it lies in the line, beside it or along a ruled line"
    width = "its width"
    height = "its height"
    top = "where its top lies"
    bottom = "where its bottom lies"
    area = "its area"
    pixels = "the number of its pixels"
    among_others = "its area beside that of the line's other components"
    fill = "how much of its box it fills"
    thickness = "its thickness beside the line's strokes"
    crossings = "how many strokes a row crosses in it"
    stacking = "how many strokes a column crosses in it"
    peak = "its darkest tone beside the line's ink"
    depth = "its mean tone beside the line's ink"
    evenness = "the evenness of its tone"
    among_ink = "its darkest tone beside the line's darkest"
    under_ink = "how much other ink it touches above"
    over_ink = "how much other ink it touches below"
    runs_out = "whether it runs out above or below the line"
    runs_on = "whether it runs on past the line's end"
    share_of_line = "its share of the line's length"
    beyond = "its distance from the line's end"
    past_end = "how far it is past the line's end"
    length = "the line's length"
    hard = "whether the segmenter cut it"
    line = "how like text its line is"
    size = "the line's height"
    contrast = "the line's contrast"
    ink_spread = "the unevenness of the line's ink"
    roughness = "the clutter around the line"
    specks = "the number of specks around the line"
    spill = "the ink beside the line"
    components = "the number of components in the line"
    square = "how Chinese the line looks"
    leftward = "how Arabic or Hebrew the line looks"
    paper = "how much of the image is plain paper"


class GapFeature(Columns):
    """Is a gap a space, and does it end the line? Lengths are compared with the glyphs' size."""

    gap = "its width"
    pixels = "its width in pixels"
    of_height = "its width beside the line's height"
    of_narrow = "its width beside the gaps between letters"
    of_wide = "its width beside the wide gaps"
    of_near = "its width beside the widest gap nearby"
    of_before = "its width beside the gap before"
    of_after = "its width beside the gap after"
    before = "the gap before"
    after = "the gap after"
    pitch = "the distance between the glyphs' middles"
    of_pitch_before = "that distance beside the one before, which it equals among digits"
    of_pitch_after = "that distance beside the one after"
    left_width = "the width of the glyph before"
    left_top = "the top of the glyph before"
    left_foot = "the foot of the glyph before"
    right_width = "the width of the glyph after"
    right_top = "the top of the glyph after"
    right_foot = "the foot of the glyph after"
    narrow = "the gaps between letters"
    wide = "the wide gaps"
    wide_share = "the share of the gaps that are wide"
    width = "the glyphs' width"
    to_start = "the length of the line before it"
    to_end = "the length of the line after it"
    size = "the glyphs' size"
    past_end = "how far it is past the line's end"
    fit = "the glyphs' size beside the expected height"
    line = "how like text its line is"
    stroke = "the width of the strokes"
    ink_spread = "the unevenness of the line's ink"
    square = "how Chinese the line looks"
    leftward = "how Arabic or Hebrew the line looks"
    paper = "how much of the image is plain paper"


class LineFeature(Columns):
    """Is a line text?"""

    proposal = "how like a line its text kernel is"
    mask_logit = "how like text it looks"
    leftover = "whether only labelling found it"
    text_logit = "how like text it looks from near"
    cover = "how much of its length looks like text"
    duplicates = "how often it was found at other sizes"
    finer = "how much of it holds much smaller lines"
    hard = "whether the segmenter cut its ink"
    size = "its height"
    fit = "its ink's height beside the expected height"
    aspect = "its length beside its height"
    share_of_proposal = "its share of the proposed length"
    glyphs = "the number of its glyphs"
    glyph_width = "the width of its glyphs"
    glyph_height = "the height of its glyphs"
    components = "the number of components in a glyph"
    fill = "how much of its box is ink"
    stacking = "how many strokes a column crosses"
    belonging = "how well its components belong"
    accepted = "the share of the ink in its row that belongs"
    unshared = "the share of its ink that no better line claims"
    speckled = "the specks around it"
    spill = "the ink beside it"
    contrast = "its contrast"
    colour = "how much of its contrast is colour"
    ink_spread = "the unevenness of its ink"
    roughness = "the clutter around it"
    depth = "how plainly its ink stands out"
    slope = "how far from level it lies"
    askew = "how far it lies from the page's direction"
    page_text = "how much other sure text the page has"
    page_share = "the share of the page's candidates that are sure"
    usual_size = "its height beside that of the page's text"
    usual_step = "its contrast beside that of the page's text"
    neighbours = "the number of like-sized lines near it"
    aligned = "how like text the lines are that share its row or its column"
    best_neighbour = "how like text its best neighbour is"
    inside = "how like text a line that overlaps it is"
    rim = "whether it touches the image's border"
    lost = "the share of its row's components that better lines took"
    stroke = "the width of its strokes beside its height"
    widest_gap = "its widest gap"
    of_image = "its height beside the image's"
    paper = "how much of the image is plain paper"
    page_proposals = "how much else on the page could be text"
    polarity = "how surely it is dark on light, or light on dark"


class PageFeature(Columns):
    """Does an image hold any text?"""

    best = "how like text its best line is"
    total = "the number of its lines, each counted by its chance"


class InkShare(Columns):
    """Fitted shares, in 256ths, by which ink is told from paper."""

    near = "of the darkest ink of the letters nearby, that counts as full ink"
    least = "of a line's contrast, that counts as full ink"
    uneven = "by which the threshold falls for ink with an uneven edge"
    window = "of a line's height, within which a stroke's darkest ink is found"


DECISIONS: dict[str, type[Columns]] = {
    "text_kernel": TextKernelFeature,
    "leftover": LeftoverFeature,
    "hard": ToneFeature,
    "component": ComponentFeature,
    "space": GapFeature,
    "end": GapFeature,
    "line": LineFeature,
    "page": PageFeature,
    "join": JoinFeature,
}
