"""What is measured of a chain of regions. Shares are in hundredths, spreads in thousandths."""

from gputext.backends.compiling import compiled
from gputext.backends.plans import MARGIN_SAMPLES
from gputext.backends.protocol import Backend, Pyramids
from gputext.layout import bands
from gputext.methods.contrast.colours import COLOURS
from gputext.tables import Groups, Table, namespace, ratio

_SHARED = ("image", "level", "channel", "layer")
_AVERAGED = (
    *("step", "contrast", "stroke", "sharpness", "rim", "tint"),
    *("step_spread", "ink_spread", "paper_spread", *COLOURS),
)


@compiled
def measure(chains: Table, chain: Groups, regions: Table) -> None:
    """Add to the chains what their regions have in common, and how they lie."""
    xp = namespace(chain.of)
    first = regions[chain.min(xp.arange(regions.count)) % regions.count]
    for name in _SHARED:
        setattr(chains, name, getattr(first, name))
    chains.edges = chain.sum(regions.edges)
    mean = chain.averager(regions.edges)
    for name in _AVERAGED:
        setattr(chains, name, mean(getattr(regions, name)))

    own = chains[chain.of]
    box = bands.turned(regions, own.vertical)
    width, height = box.u1 - box.u0, box.v1 - box.v0
    size = mean(height)
    upright = chain.sum(xp.where(own.vertical, regions.edges - regions.sides, regions.sides))
    covered = chain.sum(width)
    chains.members = chain.size()
    chains.letters = chain.sum(regions.winding & (2 * height > own.height) & (width < 2 * height))
    chains.bars = mean(100 * regions.bar)
    chains.fullness = ratio(size, chains.height)
    chains.cover = ratio(covered, chains.length)
    chains.upright = ratio(upright, chains.edges)
    chains.thickness = ratio(chains.stroke, 16 * chains.height)
    # In tenths: heights to the length, strokes that a row crosses, and strokes in all.
    chains.aspect = ratio(chains.length, chains.height, 10)
    chains.strokes = ratio(upright << chains.level, xp.maximum(size, chains.height * 2 // 3), 5)
    chains.outline = ratio(chains.edges << chains.level, chains.height, 5)
    # In hundredths: strokes that a column crosses.
    level_edges = chains.edges - upright << chains.level
    chains.depth = ratio(level_edges, xp.minimum(covered, chains.length), 50)


def measure_margins(backend: Backend, pyramids: Pyramids, chains: Table, images: Table) -> None:
    """Add how much the paper changes `across` each chain, and along it `near` and `far` from it.

    Each is in hundredths of the change that counts in full, which is half the chain's contrast.
    """
    xp, image = backend.xp, images[chains.image]
    level = xp.maximum(chains.level - 1, 0)
    rows = chains[xp.arange(chains.count)]
    rows.plane = image.plane + level * image.channels
    sums = []
    for offset in (chains.height // 10 + (1 << level), chains.height // 3 + (2 << level)):
        rows.above, rows.below = chains.v0 - offset, chains.v1 - 1 + offset
        sums.append(backend.margins(pyramids, rows))
    near, far = sums
    whole = chains.contrast * MARGIN_SAMPLES
    # A neighbouring line or a frame may cross one pair of rows, but seldom both.
    chains.across = ratio(xp.minimum(near.across, far.across), whole)
    chains.near_across = ratio(near.across, whole)
    chains.near, chains.far = ratio(near.along, 2 * whole), ratio(far.along, 2 * whole)
