"""A network in PyTorch that works as the backends do: first in floats, and then with rounding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gputext.backends.columns import (
    BLANK,
    CELL_VALUES,
    MOST_ACTIVE,
    MOST_HALF,
    TILE_CELLS,
    half_sums,
)
from gputext.backends.protocol import Network
from gputext.methods.contrast.context import UNIT

_MOST = MOST_ACTIVE / UNIT
_LONGEST_SHIFT = 14
_ROUNDING = 4  # may add so much to the eight weights of a half


class LayerPlan(NamedTuple):
    """See `Conv`. One that `is_output` has no activation."""

    source: int
    outputs: int
    size: int = 3
    stride: int = 1
    onto: int = 0
    is_output: bool = False


class Net(nn.Module):
    """It takes int8 cells (N, H, W, CELL_VALUES), and gives its outputs as (N, C, H, W) floats."""

    def __init__(self, plans: Sequence[LayerPlan]) -> None:
        super().__init__()
        self.plans, self.rounds = plans, False
        self.convolutions, self.norms, channels = nn.ModuleList(), nn.ModuleList(), [CELL_VALUES]
        for plan in plans:
            shape = channels[plan.source], plan.outputs, plan.size, plan.stride, plan.size // 2
            self.convolutions.append(nn.Conv2d(*shape, bias=plan.is_output))
            self.norms.append(nn.Identity() if plan.is_output else nn.BatchNorm2d(plan.outputs))
            channels.append(plan.outputs)
        self.to(memory_format=torch.channels_last)

    def forward(self, cells: torch.Tensor, present: torch.Tensor) -> list[torch.Tensor]:
        """Maps are 0 in the tiles that are not `present`, which is (N, rows, columns) bools."""
        kind = torch.float32 if self.rounds else torch.bfloat16
        masks = {
            side: functional.interpolate(present[:, None].to(kind), scale_factor=side)
            for side in (1, 2, 4, TILE_CELLS)
        }

        def masked(values: torch.Tensor) -> torch.Tensor:
            return values * masks[values.shape[2] // present.shape[1]]

        maps = [(cells.permute(0, 3, 1, 2) - BLANK).to(kind) / UNIT]
        with torch.autocast("cpu", enabled=not self.rounds, dtype=torch.bfloat16):
            for plan, convolution, norm in zip(
                self.plans, self.convolutions, self.norms, strict=True
            ):
                source = masked(maps[plan.source]) if plan.size > 1 else maps[plan.source]
                if self.rounds:
                    values = _with_rounding(convolution, source)
                else:
                    values = norm(convolution(source))
                maps.append(values if plan.is_output else functional.hardtanh(values, 0, _MOST))
                if plan.onto:
                    added = maps[plan.onto] + functional.interpolate(maps[-1], scale_factor=2)
                    maps[plan.onto] = functional.hardtanh(added, 0, _MOST)
        return [
            own.float() for plan, own in zip(self.plans, maps[1:], strict=True) if plan.is_output
        ]

    def start_rounding(self) -> None:
        """Fold the normalisations into the weights, and from now on round as the backends do."""
        self.eval()
        for index, (plan, norm) in enumerate(zip(self.plans, self.norms, strict=True)):
            if not plan.is_output:
                fused = nn.utils.fuse_conv_bn_eval(self.convolutions[index], norm)
                self.convolutions[index], self.norms[index] = fused, nn.Identity()
        self.rounds = True

    @torch.no_grad()
    def in_integers(self) -> Network:
        layers, weights, biases, shifts, sides = [], [], [], [], [TILE_CELLS]
        for plan, convolution in zip(self.plans, self.convolutions, strict=True):
            shift = _shifts(convolution.weight)
            whole = (convolution.weight * 2 ** shift[:, None, None, None]).round()
            bias = (convolution.bias * UNIT * 2**shift + 2 ** (shift - 1)).round()
            if plan.source == 0:
                bias -= BLANK * whole.sum((1, 2, 3))
            shape = plan.size, plan.stride, sides[plan.source], convolution.in_channels
            firsts = sum(map(len, weights)), sum(map(len, biases))
            least = -MOST_ACTIVE * plan.is_output
            layers.append((plan.source, plan.onto, *shape, plan.outputs, least, *firsts))
            weights.append(_in_fours(whole).flatten().numpy())
            biases.append(bias.numpy())
            shifts.append(shift.numpy())
            sides.append(sides[plan.source] // plan.stride)
        return Network(
            np.array(layers, np.int64),
            np.concatenate(weights).astype(np.int8),
            np.concatenate(biases).astype(np.int32),
            np.concatenate(shifts).astype(np.int32),
        )


def _shifts(weights: torch.Tensor) -> torch.Tensor:
    """For each output, the greatest power of two by which its weights may be multiplied."""
    fours = _in_fours(weights.detach())
    room = torch.minimum(
        MOST_ACTIVE / fours.abs().amax((0, 2)),
        (MOST_HALF - _ROUNDING) / half_sums(fours).amax((0, 2)),
    )
    return room.log2().floor().clamp(1, _LONGEST_SHIFT)


def _in_fours(weights: torch.Tensor) -> torch.Tensor:
    return weights.permute(0, 2, 3, 1).reshape(len(weights), -1, 4).permute(1, 0, 2)


def _with_rounding(convolution: nn.Conv2d, values: torch.Tensor) -> torch.Tensor:
    weights = _rounded(convolution.weight, 2 ** _shifts(convolution.weight)[:, None, None, None])
    options = convolution.stride, convolution.padding
    return _rounded(functional.conv2d(values, weights, convolution.bias, *options), UNIT)


def _rounded(values: torch.Tensor, steps: torch.Tensor | int) -> torch.Tensor:
    """To so many steps in 1. The gradient passes as if nothing had changed."""
    with torch.no_grad():
        change = (values * steps).round_().div_(steps).sub_(values)
    return values + change
