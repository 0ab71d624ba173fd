"""The loop that trains a network, and goes on from its checkpoint if it was stopped."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from gputext.backends.protocol import Network
from training.networks.layers import Net, Plan

_MATRIX_RATE, _OTHER_RATE, _ROUNDED_RATE = 0.014, 5e-3, 6e-5
_DECAY, _MOMENTUM = 0.03, 0.9
_WARMING = 100  # steps in which the rate rises
_SAVED_EVERY = 1000
# Five rounds of this odd polynomial take every singular value near to 1 (Jordan et al., Muon).
_FLATTENING = 3.4445, -4.775, 2.0315


class Course(Protocol):
    """What a network is taught. `hardness` is what it remembers from step to step."""

    plans: Sequence[Plan]
    rates: dict[int, float]  # the share of the full rate at some steps, up to the last in floats
    rounded_steps: int
    hardness: np.ndarray

    def losses(self, net: Net, step: int, rng: np.random.Generator) -> torch.Tensor:
        """Draw a batch, and give the losses whose sum is to be lowered."""


def train(course: Course, seed: int, checkpoint: Path) -> Network:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # so that the sums, and the result, do not depend on the cores
    net, plain, rounded = Net(course.plans), max(course.rates), course.rounded_steps
    steps = plain + rounded
    matrices = [each for each in net.parameters() if each.ndim == 4 and each.shape[-1] > 1]
    others = [each for each in net.parameters() if each.ndim < 4 or each.shape[-1] == 1]
    optimisers = [_Muon(matrices), torch.optim.Adam(others, _OTHER_RATE, fused=True)]

    def rate(step: int) -> float:
        return min(
            (step + 1) / _WARMING, np.interp(step, [*course.rates], [*course.rates.values()])
        )

    _descend(net, course, optimisers, rate, range(plain), seed, checkpoint.with_suffix(".plain"))
    net.start_rounding()
    optimisers = [torch.optim.Adam(net.parameters(), _ROUNDED_RATE)]

    def last_rate(step: int) -> float:
        return min((step - plain + 1) / _WARMING, (steps - step) / rounded)

    last = checkpoint.with_suffix(".rounded")
    _descend(net, course, optimisers, last_rate, range(plain, steps), seed, last)
    return net.in_integers()


def _descend(
    net: Net,
    course: Course,
    optimisers: Sequence[torch.optim.Optimizer],
    rate: Callable[[int], float],
    steps: range,
    seed: int,
    checkpoint: Path,
) -> None:
    first, losses, started = steps.start, [], time.monotonic()
    if checkpoint.exists():
        first, hardness, *states = torch.load(checkpoint)
        course.hardness = hardness.numpy()
        for owner, state in zip((net, *optimisers), states, strict=True):
            owner.load_state_dict(state)
    for step in range(first, steps.stop):
        loss = course.losses(net, step, np.random.default_rng([seed, step]))
        net.zero_grad()
        loss.sum().backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * float(rate(step))
            optimiser.step()
        losses.append(loss.detach())
        if (step + 1) % _SAVED_EVERY == 0 or step + 1 == steps.stop:
            states = [owner.state_dict() for owner in (net, *optimisers)]
            partial = checkpoint.with_suffix(".partial")
            torch.save([step + 1, torch.from_numpy(course.hardness), *states], partial)
            partial.replace(checkpoint)
            means, seconds = (
                torch.stack(losses).mean(0).numpy().round(3),
                time.monotonic() - started,
            )
            print(f"{checkpoint.name}, step {step + 1}: {means} ({seconds:.0f} s)", flush=True)
            losses.clear()


class _Muon(torch.optim.Optimizer):
    """Steps along the momentum with all its singular values made alike, which learns faster."""

    def __init__(self, matrices: list[torch.Tensor]) -> None:
        super().__init__(matrices, {"lr": _MATRIX_RATE})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        linear, cubic, quintic = _FLATTENING
        for matrix in group["params"]:
            speed = self.state[matrix].setdefault("speed", torch.zeros(matrix.shape))
            speed.mul_(_MOMENTUM).add_(matrix.grad)
            way = (_MOMENTUM * speed + matrix.grad).flatten(1)
            way = (way / (way.norm() + 1e-7)).bfloat16()
            for _ in range(5):
                square = way @ way.T
                factor = torch.addmm(square, square, square, beta=cubic, alpha=quintic)
                way = torch.addmm(way, factor, way, beta=linear)
            matrix.mul_(1 - group["lr"] * _DECAY).sub_(way.view(matrix.shape), alpha=group["lr"])
