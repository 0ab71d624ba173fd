"""Both methods give the same bits on the CPU, on the GPU, and uncompiled with shuffled rows."""

import functools
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest
import sampler
from test_pipeline import plain
from uncompiled import Uncompiled, steps_in

from gputext import Boxes, Classic, Contrast, layout
from gputext.backends import choose
from gputext.backends.columns import Conv
from gputext.backends.numpy import NumpyBackend
from gputext.backends.trees import LEAVES
from gputext.detection import pipeline
from gputext.found import Request
from gputext.methods import classic, contrast
from gputext.methods.contrast.find.outputs import LineOutput
from gputext.methods.contrast.model import shipped
from gputext.methods.contrast.proposals import Appearance

PACKAGES = {"contrast": contrast, "classic": classic}


class Trial(NamedTuple):
    method: object
    images: list
    mode: str = "page"
    order: str = "auto"
    quick: bool = False

    def on(self, backend):
        request = Request(self.mode, self.order, explain=True, quick=self.quick)
        return pipeline.find(self.images, self.method, backend, request)


def trials(method, other):
    few = [sampler.PAGES[0][30:70], sampler.ARABIC[:38]]
    return {
        "page": Trial(method, sampler.PAGES),
        "line": Trial(method, sampler.CROPS, "line"),
        "char": Trial(method, sampler.CROPS[:3], "char"),
        "ltr": Trial(method, few, order="ltr"),
        "rtl": Trial(method, few, order="rtl"),
        "rows": Trial(method, few, order="rows"),
        "other parameters": Trial(other, few),
        "empty": Trial(method, [sampler.BLANK]),
    }


def biased(**logit):
    """These decisions always give this logit, so some verdicts come however they were fitted."""
    model = shipped()
    trees = {name: np.zeros_like(model.trees[name]) for name in logit}
    for name, value in logit.items():
        trees[name][0, LEAVES:] = value
    return Contrast(model=replace(model, trees=model.trees | trees), min_score=1)


def seeing(name, layer, *answers):
    """A network gives these answers of all text."""
    model = shipped()
    network = getattr(model, name)
    biases = network.biases.copy()
    biases[network.layers[layer, Conv.biases] + np.array(answers)] = 1 << 24
    return Contrast(model=replace(model, **{name: network._replace(biases=biases)}), min_score=1)


TRIALS = {
    "contrast": trials(Contrast(), Contrast(min_score=1000, min_contrast=30, max_gap=500)),
    "classic": trials(
        Classic(max_resistance=600, min_density=4), Classic(scale=1, min_resistance=0)
    ),
}
TRIALS["contrast"]["rivals"] = Trial(
    biased(text_kernel=0, component=0), [sampler.crossword(), sampler.clutter(3), sampler.bent(-1)]
)
TRIALS["contrast"]["layout"] = Trial(
    Contrast(), [np.array(sampler.journal().rotate(turn, 3, fillcolor=255)) for turn in (0, 1)]
)
TRIALS["contrast"]["quick"] = Trial(Contrast(), [*sampler.PAGES, sampler.BLANK], quick=True)
TRIALS["contrast"]["hard"] = Trial(biased(hard=0), [*sampler.CROPS[:3], sampler.large()])
TRIALS["contrast"]["faint"] = Trial(Contrast(min_contrast=170), [sampler.PAGES[2] // 2])
TRIALS["contrast"]["no ink"] = Trial(biased(text_kernel=0, component=-1), sampler.CROPS[:1])
TRIALS["contrast"]["standing"] = Trial(
    seeing("detector", -2, LineOutput.standing, LineOutput.square), [sampler.COLUMNS]
)
TRIALS["contrast"]["leftward"] = Trial(
    seeing("classifier", -1, Appearance.leftward), [sampler.ARABIC]
)
TRIALS["classic"]["shapes"] = Trial(
    Classic(min_resistance=0, min_votes=4), [sampler.shapes(), sampler.clutter(3)]
)
EACH = [(method, name) for method in TRIALS for name in TRIALS[method]]


@functools.cache
def compiled(method, name):
    return TRIALS[method][name].on(choose("numpy"))


@functools.cache
def uncompiled(method):
    backend = Uncompiled()
    with mock.patch.object(NumpyBackend, "run", backend.run):  # the host's steps too
        return backend, {name: trial.on(backend) for name, trial in TRIALS[method].items()}


def assert_same(found, wanted):
    assert plain(found) == plain(wanted)
    np.testing.assert_equal(*([one.explanation for one in each] for each in (found, wanted)))


@pytest.mark.parametrize(("method", "name"), EACH)
def test_the_backends_agree(cupy, method, name):
    assert_same(TRIALS[method][name].on(choose("cupy")), compiled(method, name))


@pytest.mark.parametrize(("method", "name"), EACH)
def test_no_row_depends_on_another_or_on_the_compiler(method, name):
    assert_same(uncompiled(method)[1][name], compiled(method, name))


@pytest.mark.parametrize("method", TRIALS)
def test_the_trials_reach_every_verdict(method):
    found = [each for name in TRIALS[method] for each in compiled(method, name)]
    tables = [each.explanation.regions for each in found if each.explanation]
    verdicts = {verdict for table in tables for verdict in table["verdict"]}
    assert verdicts == set(PACKAGES[method].VERDICTS)


def test_the_trials_reach_every_step_and_nearly_every_line_of_them():
    both = Uncompiled()
    for method in TRIALS:
        both.steps |= uncompiled(method)[0].steps
        both.lines |= uncompiled(method)[0].lines
    assert both.steps == steps_in(layout) | steps_in(classic) | steps_in(contrast)
    missed = [f"{each.__name__}:{line}" for each, lines in both.missed().items() for line in lines]
    # A few lines guard against huge images or rare ties, and which run depends on the fitted model.
    assert len(missed) < len(both.lines) // 100, missed


@pytest.mark.parametrize("method", TRIALS)
def test_the_trials_have_level_turned_bent_and_standing_lines(method):
    lines = [Boxes(*each.lines) for name in TRIALS[method] for each in compiled(method, name)]
    angles = np.concatenate([abs(each.angle) for each in lines])
    assert (angles == 0).any()
    assert ((angles > 10) & (angles < 80)).any()
    assert any(each.band[:, -1].any() for each in lines)
    assert any(each.standing.any() for each in lines)
