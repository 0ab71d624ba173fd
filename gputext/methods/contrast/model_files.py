"""Opens a user's model file, of this version or of an earlier one, and checks it."""

import io
import logging
import os
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from gputext.backends.columns import MOST_HALF, Conv, half_sums
from gputext.backends.protocol import Network
from gputext.backends.trees import LEAVES, renumbered
from gputext.errors import FormatError
from gputext.methods.contrast.features import DECISIONS, InkShare
from gputext.methods.contrast.find.outputs import CellOutput
from gputext.methods.contrast.model import FORMAT, NETWORKS, Model, shipped
from gputext.tables import NONE, Array

logger = logging.getLogger(__name__)

_LONGEST_SHIFT = 31
# A file of format 2 holds the trees that 0.2.0 shipped, and after them those that `fit` grew.
# For each decision that remains: how many were shipped, and the names of their features.
# A dash stands for one whose name now means something else, or nothing.
_GAP_FEATURES = """gap pixels of_height of_narrow of_wide of_near of_before of_after before after
    pitch left_width left_top left_foot right_width right_top right_foot narrow wide wide_share
    width to_start to_end size beyond look stroke step_spread square leftward"""
_PART_FEATURES = """layer width height top bottom area pixels among_parts fill thickness crossings
    stacking peak depth evenness among_ink under_ink over_ink runs_out runs_on share_of_line beyond
    past_end look line size contrast step_spread paper_spread specks spill pieces square leftward"""
_LINE_FEATURES = """track looks best_look cover echoes chain upright size fit aspect share_of_track
    glyphs glyph_width glyph_height pieces fill stacking belonging accepted unshared specks spill
    contrast colour step_spread paper_spread sharpness slope askew page_text page_share usual_size
    usual_step neighbours best_neighbour inside rim lost stroke widest_gap of_image page_tracks
    polarity"""
_JOIN_FEATURES = "gap offset - - turn heights - - - - - - - - - square slope"
_NEW_IN_FORMAT_4, _JOINS_OF_FORMAT_3 = ("leftover.", "join."), 40
# What formats 2 and 3 called the networks, decisions and features that now have other names.
_RENAMED = {
    "finder": "detector",
    "glancer": "classifier",
    "inker": "segmenter",
    "core": "text_kernel",
    "part": "component",
    "measures": "features",
    "surety": "mask_logit",
    "glance": "text_logit",
    "dots": "area",
    "echoes": "duplicates",
    "echo_surety": "duplicate_logit",
    "among_parts": "among_others",
    "pieces": "components",
}
_FORMAT_2 = {
    "join": (40, _JOIN_FEATURES),
    "component": (64, _PART_FEATURES),
    "space": (50, _GAP_FEATURES),
    "end": (150, _GAP_FEATURES),
    "line": (300, _LINE_FEATURES),
}


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Its numbers serve as indices in compiled code, so all are checked."""
    try:
        with open(path, "rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is no whole .npz file")
        with np.load(path, allow_pickle=False) as arrays:
            readers = {2: _from_format_2, 3: _from_format_3, FORMAT: Model.of}
            if (version := int(arrays["format"])) not in readers:
                raise ValueError(f"its format is {version}, and this version reads 2 to {FORMAT}")
            model = readers[version](arrays if version == FORMAT else _renamed(arrays))
        _check(model, shipped())
    except Exception as error:  # a damaged zip raises errors of many kinds
        if getattr(error, "filename", None):  # it could not be opened
            raise
        raise FormatError(f"{path}: not a model ({error}): make one with gputext fit") from None
    if version == 2:
        logger.warning(
            "%s was fitted with gputext 0.2.0. What it learnt of joins, ink, gaps and scores is "
            "kept, but not where that rested on the chains and beads that lines were then found "
            "by. Run gputext fit again to have all of it.",
            path,
        )
    return model


def _renamed(arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {
        ".".join(_todays(key.split("."))): _todays(own) if key.endswith(".measures") else own
        for key, own in arrays.items()
    }


def _todays(names: Iterable[str]) -> list[str]:
    return [_RENAMED.get(name, name) for name in names]


def _from_format_2(arrays: Mapping[str, Array]) -> Model:
    """Today's shipped model, with the trees that `fit` added to the old one."""
    model = shipped()
    for name, (count, names) in _FORMAT_2.items():
        model = _with_added_trees(model, name, arrays, count, _todays(names.split()))
    return model


def _from_format_3(arrays: Mapping[str, Array]) -> Model:
    """The file's own networks and trees, with today's for the decisions that are new."""
    with io.BytesIO() as file:
        shipped().save(file)
        file.seek(0)
        new = {key: own for key, own in np.load(file).items() if key.startswith(_NEW_IN_FORMAT_4)}
    model = Model.of({**arrays, **new})
    model = _with_added_trees(model, "join", arrays, _JOINS_OF_FORMAT_3, arrays["join.features"])
    return replace(model, detector=_asking_closer(model.detector))


def _with_added_trees(
    model: Model, name: str, arrays: Mapping[str, Array], shipped_then: int, features: Iterable[str]
) -> Model:
    trees, expected = (arrays[f"{name}.{part}"][shipped_then:] for part in ("trees", "expected"))
    columns = [DECISIONS[name].__members__.get(each, NONE) for each in features]
    return model.with_more_trees(name, renumbered(trees, expected, columns), expected)


def _asking_closer(detector: Network) -> Network:
    """A detector of format 3 asks for a closer look at all text, and for two at the smallest."""
    layers, weights, biases, shifts = (table.copy() for table in detector)
    first, last = layers[-1, [Conv.weights, Conv.biases]]
    in_fours = weights[first:].reshape(-1, 16, 4)
    biases_of = biases[last:]
    shifts_of = shifts[last:]
    for new, old, sign, offset in (
        (CellOutput.closer, CellOutput.text, 1, 0),
        (CellOutput.closest, CellOutput.height, -1, -62),
    ):
        in_fours[:, new], shifts_of[new] = sign * in_fours[:, old], shifts_of[old]
        biases_of[new] = sign * biases_of[old] + (offset << int(shifts_of[old]))
    return Network(layers, weights, biases, shifts)


def _check(model: Model, like: Model) -> None:
    for name, trees in model.trees.items():
        if abs(trees[:, LEAVES:].astype(np.int64)).max(axis=1).sum() > np.iinfo(np.int32).max:
            raise ValueError(f"its {name} trees give too large a logit")
    for name in NETWORKS:
        network, wanted = getattr(model, name), getattr(like, name)
        pairs = zip(network, wanted, strict=True)
        if any((own.shape, own.dtype) != (other.shape, other.dtype) for own, other in pairs):
            raise ValueError("its network has the wrong shape")
        if not np.array_equal(network.layers, wanted.layers):
            raise ValueError("its network has other layers")
        if network.shifts.min() < 0 or network.shifts.max() > _LONGEST_SHIFT:
            raise ValueError("its network shifts its sums too far")
        of_layers = np.split(network.weights.astype(int), network.layers[1:, Conv.weights])
        for weights, outputs in zip(of_layers, network.layers[:, Conv.outputs], strict=True):
            if half_sums(weights.reshape(-1, outputs, 4)).max() > MOST_HALF:
                raise ValueError("its network's weights are too heavy")
    shares = model.ink_shares
    if shares.shape != (len(InkShare),) or shares.min() < 0 or shares.max() > 256:
        raise ValueError("its shares of ink are not from 0 to 256")
