"""The loop that trains a network, and goes on from its checkpoint if it was stopped."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from gputext.backends.protocol import Network
from training.networks.layers import LayerPlan, Net
from training.networks.replay import ReplayBuffer, Sample

_MATRIX_RATE, _OTHER_RATE, _ROUNDED_RATE = 0.014, 5e-3, 6e-5
_DECAY, _MOMENTUM = 0.03, 0.9
# The share of the full rate, at some shares of the steps in floats and of those with rounding.
_PLAIN_RATES = {0: 0.01, 0.004: 1, 0.2: 1, 1: 0.005}
_ROUNDED_RATES = {0: 0.01, 0.1: 1, 1: 0}
_ROUNDED = 0.025  # steps with rounding, for each in floats
_FIRST_BATCHES = 20  # that are taken in before the first step
_SAVED_EVERY = 2000
# Five rounds of this odd polynomial take every singular value near to 1 (Jordan et al., Muon).
_FLATTENING = 3.4445, -4.775, 2.0315


class Schedule(NamedTuple):
    steps: int
    batch: int
    reuse: int  # steps for each batch of new samples


class Task(Protocol):
    """What a network is trained for."""

    plans: Sequence[LayerPlan]
    schedule: Schedule

    def samples(self, share: slice, rng: np.random.Generator) -> Iterable[Sample]:
        """Some new ones, from a share of the images."""

    def losses(self, net: Net, batch: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The losses whose sum is to be lowered, and how hard each sample was, from 0 to 1."""


def train(task: Task, seed: int, checkpoint: Path) -> Network:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # the other cores make samples
    steps = task.schedule.steps
    buffer, net = ReplayBuffer(task.samples, task.schedule.batch, seed), Net(task.plans)
    for _ in range(_FIRST_BATCHES):
        buffer.take_in()

    matrices = [each for each in net.parameters() if each.ndim == 4 and each.shape[-1] > 1]
    others = [each for each in net.parameters() if each.ndim < 4 or each.shape[-1] == 1]
    optimisers = [_Muon(matrices), torch.optim.Adam(others, _OTHER_RATE, fused=True)]
    shares = _spread(_PLAIN_RATES, steps)
    _descend(net, task, buffer, optimisers, shares, checkpoint.with_suffix(".plain"))

    net.start_rounding()
    optimisers = [torch.optim.Adam(net.parameters(), _ROUNDED_RATE)]
    shares = _spread(_ROUNDED_RATES, int(_ROUNDED * steps))
    _descend(net, task, buffer, optimisers, shares, checkpoint.with_suffix(".rounded"))
    return net.in_integers()


def _spread(rates: dict[float, float], steps: int) -> np.ndarray:
    return np.interp(np.linspace(0, 1, steps), [*rates], [*rates.values()])


def _descend(
    net: Net,
    task: Task,
    buffer: ReplayBuffer,
    optimisers: Sequence[torch.optim.Optimizer],
    shares: np.ndarray,
    checkpoint: Path,
) -> None:
    """A step for each of the `shares` of the optimisers' full rates."""
    first, recent, started = 0, [], time.monotonic()
    if checkpoint.exists():
        first, *states = torch.load(checkpoint)
        for owner, state in zip((net, *optimisers), states, strict=True):
            owner.load_state_dict(state)
    for step, share in enumerate(shares[first:].tolist(), first + 1):
        if step % task.schedule.reuse == 0:
            buffer.take_in()
        rows, batch = buffer.draw(task.schedule.batch)
        losses, hardness = task.losses(net, batch)
        buffer.note(rows, hardness.detach())
        net.zero_grad()
        losses.sum().backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * share
            optimiser.step()
        recent.append(losses.detach())
        if step % _SAVED_EVERY == 0 or step == len(shares):
            partial = checkpoint.with_suffix(".partial")
            torch.save([step, *(owner.state_dict() for owner in (net, *optimisers))], partial)
            partial.replace(checkpoint)
            means, seconds = torch.stack(recent).mean(0).numpy(), time.monotonic() - started
            print(f"{checkpoint.name}, step {step}: {means.round(3)} ({seconds:.0f} s)", flush=True)
            recent.clear()


class _Muon(torch.optim.Optimizer):
    """Muon: steps along the momentum with all its singular values made alike.

    PyTorch's own takes only matrices, and no convolutions.
    """

    def __init__(self, matrices: list[torch.Tensor]) -> None:
        super().__init__(matrices, {"lr": _MATRIX_RATE})

    @torch.no_grad()
    def step(self) -> None:
        (group,), (linear, cubic, quintic) = self.param_groups, _FLATTENING
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            way = (_MOMENTUM * momentum.mul_(_MOMENTUM).add_(matrix.grad) + matrix.grad).flatten(1)
            way = (way / (way.norm() + 1e-7)).bfloat16()
            for _ in range(5):
                square = way @ way.T
                factor = torch.addmm(square, square, square, beta=cubic, alpha=quintic)
                way = torch.addmm(way, factor, way, beta=linear)
            matrix.mul_(1 - group["lr"] * _DECAY).sub_(way.view(matrix.shape), alpha=group["lr"])
