"""What is measured for each fitted decision. A column's meaning is what `why` calls it.

Shares and comparisons are in hundredths, spreads in thousandths of a squared step, angles in
degrees, and evidence in the unit of `trees`.
"""

from gputext.tables import Columns


class LetterMeasure(Columns):
    """Could a region be a letter, or a word? Lengths are in fractions of a pixel of its plane."""

    level = "how far its plane is shrunk"
    colour = "whether it shows in colour rather than in grey"
    length = "its length"
    roundness = "its width beside its length"
    fill = "how much of its outline's ellipse it fills"
    resistance = "how much of it survives erosion"
    stroke = "the width of its strokes"
    winding = "the length of its outline beside its size"
    upright = "the share of its outline that is upright"
    step = "the step across its edge"
    step_spread = "the unevenness of that step"
    sharpness = "the sharpness of its edge"
    ink = "the tone of its ink"
    ink_spread = "the unevenness of its ink"
    paper_spread = "the unevenness of the paper around it"
    rim = "how much of it touches the image's border"


class LinkMeasure(Columns):
    """Are two regions neighbours in one line?"""

    rank = "how many others are nearer"
    distance = "their distance beside their height"
    gap = "the gap between them beside their height"
    farther = "their distance beside that of the nearest"
    heights = "the likeness of their heights"
    narrow = "the narrower one's width beside its height"
    wide = "the wider one's width beside its height"
    slope = "how far from level they lie"
    strokes = "the likeness of their strokes"
    steps = "the likeness of their edges"
    inks = "the difference of their inks"
    weaker = "how like a letter the lesser is"
    stronger = "how like a letter the better is"
    size = "their height in their plane"
    opposite = "how well a third continues the row"


class ChainMeasure(Columns):
    """Is a chain worth the network's look?"""

    members = "the number of its regions"
    taken_out = "whether it is one region taken out of a chain"
    level = "how far its plane is shrunk"
    colour = "whether it shows in colour rather than in grey"
    size = "its height in its plane"
    aspect = "its length beside its height"
    bend = "how much it bends"
    slope = "how far from level it lies"
    askew = "how far it lies from the page's direction"
    page = "how clear the page's direction is"
    best_letter = "how like a letter its best region is"
    cover = "how much of its length its regions cover"
    stroke = "the width of its strokes beside its height"
    letters = "how like letters its regions are"
    fullness = "how much of its height its regions fill"
    winding = "the length of its outlines"
    step = "the step across its edges"
    step_spread = "the unevenness of that step"
    sharpness = "the sharpness of its edges"
    paper_spread = "the unevenness of the paper around it"
    calm_margin = "the clutter in its calmer margin"
    busy_margin = "the clutter in its busier margin"


class NeedMeasure(Columns):
    """Would a chain add anything to the others? Its rival is the surest chain near it."""

    chain = "how like text its chain is"
    members = "the number of its regions"
    level = "how far its plane is shrunk"
    size = "its height in its plane"
    aspect = "its length beside its height"
    askew = "how far it lies from the page's direction"
    stroke = "the width of its strokes beside its height"
    winding = "the length of its outlines"
    sharpness = "the sharpness of its edges"
    calm_margin = "the clutter in its calmer margin"
    busy_margin = "the clutter in its busier margin"
    page_text = "how much sure text the page has"
    usual_layer = "how much of that text is as dark or light as it is"
    usual_size = "its height beside that of the page's text"
    usual_step = "its contrast beside that of the page's text"
    of_page = "its area beside that of the page's text"
    neighbours = "the number of other chains' letters near it"
    covered = "how much of it a surer chain covers"
    cover = "how like text that chain is"
    rival = "how like text its rival is"
    lead = "how much more like text it is than its rival"
    offset = "how far it is from its rival's line"
    overhang = "how far it runs past its rival's end"
    heights = "its height beside its rival's"
    turn = "the angle between it and its rival"
    same_layer = "whether both are dark, or both light"
    rival_fullness = "how much of its rival's height that one's regions fill"


class JoinMeasure(Columns):
    """Does a line go on from one bead to another?"""

    gap = "the gap between them beside their height"
    offset = "how far they are out of line"
    own_offset = "how far the second is from the first one's line"
    other_offset = "how far the first is from the second one's line"
    turn = "the angle between them"
    heights = "the likeness of their heights"
    same_ribbon = "whether one chain proposed both"
    same_polarity = "whether both are dark, or both light"
    steps = "the likeness of their edges"
    papers = "the difference of their papers"
    weaker = "how like text the lesser looks"
    stronger = "how like text the better looks"
    shorter = "the length of the shorter one's text"
    longer = "the length of the longer one's text"
    open_end = "whether the second ends its own text"
    square = "how Chinese they look"
    slope = "how far from level they lie"


class TrackMeasure(Columns):
    """Is a track worth cutting out at full size?"""

    looks = "how like text it looks"
    echoes = "how often it was found at other sizes"
    chain = "how like text its chains are"
    crossed = "how like text it looks when read across"
    askew = "how far it lies from the page's direction"
    wobble = "the unevenness of its height"
    polarity = "how surely it is dark on light, or light on dark"
    step = "the step across its edges"
    step_spread = "the unevenness of that step"
    paper_spread = "the unevenness of the paper around it"
    sharpness = "the sharpness of its edges"
    stroke = "the width of its strokes beside its height"
    best_look = "how like text its best stretch looks"
    beads = "the length that looks like text"
    cover = "how much of its length looks like text"
    size = "its height"
    aspect = "its length beside its height"
    bend = "how much it bends"
    slope = "how far from level it lies"
    upright = "how surely it has a top and a bottom"
    square = "how Chinese it looks"
    colour = "how much of its contrast is colour"


class PartMeasure(Columns):
    """Does a part belong to its line? Lengths are compared with the line's height."""

    layer = "whether it lies in the line, beside it or along a ruled line"
    width = "its width"
    height = "its height"
    top = "where its top lies"
    bottom = "where its bottom lies"
    area = "its area"
    pixels = "the number of its pixels"
    among_parts = "its area beside that of the line's other parts"
    fill = "how much of its box it fills"
    thickness = "its thickness beside the line's strokes"
    crossings = "how many strokes a row crosses in it"
    stacking = "how many strokes a column crosses in it"
    peak = "its darkest tone beside the line's ink"
    depth = "its mean tone beside the line's ink"
    evenness = "the evenness of its tone"
    among_ink = "its darkest tone beside that of the ink nearby"
    under_ink = "how much other ink it touches above"
    over_ink = "how much other ink it touches below"
    runs_out = "whether it runs out above or below the line"
    runs_on = "whether it runs on past the line's end"
    share_of_line = "its share of the line's length"
    beyond = "its distance from what looks like text"
    past_end = "how far it is past the line's end"
    look = "how like text its place looks"
    line = "how like text its line is"
    size = "the line's height"
    contrast = "the line's contrast"
    step_spread = "the unevenness of the line's edges"
    paper_spread = "the unevenness of the line's paper"
    specks = "the number of specks around the line"
    spill = "the ink beside the line"
    pieces = "the number of parts in the line"
    square = "how Chinese the line looks"
    leftward = "how Arabic or Hebrew the line looks"


class GapMeasure(Columns):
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
    beyond = "its distance from what looks like text"
    look = "how like text its place looks"
    stroke = "the width of the strokes"
    step_spread = "the unevenness of the line's edges"
    square = "how Chinese the line looks"
    leftward = "how Arabic or Hebrew the line looks"


class LineMeasure(Columns):
    """Is a line text?"""

    track = "how like text its whole row is"
    looks = "how like text it looks"
    best_look = "how like text its best stretch looks"
    cover = "how much of its length looks like text"
    echoes = "how often it was found at other sizes"
    chain = "how like text its chains are"
    upright = "how surely it has a top and a bottom"
    size = "its height"
    fit = "its ink's height beside the expected height"
    aspect = "its length beside its height"
    share_of_track = "its share of its row's length"
    glyphs = "the number of its glyphs"
    glyph_width = "the width of its glyphs"
    glyph_height = "the height of its glyphs"
    pieces = "the number of pieces in a glyph"
    fill = "how much of its box is ink"
    stacking = "how many strokes a column crosses"
    belonging = "how well its parts belong"
    accepted = "the share of the ink in its row that belongs"
    unshared = "the share of its ink that no better line claims"
    specks = "the number of specks around it"
    spill = "the ink beside it"
    contrast = "its contrast"
    colour = "how much of its contrast is colour"
    step_spread = "the unevenness of its edges"
    paper_spread = "the unevenness of its paper"
    sharpness = "the sharpness of its edges"
    slope = "how far from level it lies"
    askew = "how far it lies from the page's direction"
    page_text = "how much other sure text the page has"
    page_share = "the share of the page's candidates that are sure"
    usual_size = "its height beside that of the page's text"
    usual_step = "its contrast beside that of the page's text"
    neighbours = "the number of like-sized lines near it"
    best_neighbour = "how like text its best neighbour is"
    inside = "how like text a line that overlaps it is"
    rim = "whether it touches the image's border"
    lost = "the share of its row's parts that better lines took"
    stroke = "the width of its strokes beside its height"
    widest_gap = "its widest gap"
    of_image = "its height beside the image's"
    page_tracks = "how much else on the page could be text"
    polarity = "how surely it is dark on light, or light on dark"


class PageMeasure(Columns):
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
    "letter": LetterMeasure,
    "link": LinkMeasure,
    "chain": ChainMeasure,
    "need": NeedMeasure,
    "join": JoinMeasure,
    "track": TrackMeasure,
    "part": PartMeasure,
    "space": GapMeasure,
    "end": GapMeasure,
    "line": LineMeasure,
    "page": PageMeasure,
}
