"""Trains the network with PyTorch, and writes it in integers."""

import itertools

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gputext.backends.columns import BEAD_COLUMNS, MOST_ACTIVE, RIBBON_ROWS, WEIGHT_BITS
from gputext.backends.protocol import Network
from gputext.methods.contrast.ribbons import UNIT, Reading
from training.readings import Pieces

# Each layer's width, height, stride and outputs.
LAYERS = (4, 4, 2, 16), (3, 3, 2, 32), (3, 5, 2, 80), (3, 1, 1, 64), (5, 1, 1, 48), (1, 1, 1, 16)

_INPUT_UNIT = 32
_BEADS_A_BATCH = 1024
_EDGES = [Reading.top, Reading.bottom]
_IMPORTANCE = torch.tensor([1, 0.35, 0.35, 0.3, 0.3, 0.1, 0.15, 0.1])  # of each `Reading`
_RARITY = torch.tensor([1.0, 1, 1, 1, 1, 12, 8, 2])  # by which a yes counts more, where it is rare


def train(pieces: dict[int, Pieces], batches: int, seed: int) -> Network:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # so that the sums, and the result, do not depend on the cores
    rng, net = np.random.default_rng(seed), _build()
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, total_steps=batches, pct_start=0.1
    )
    running = {length: own.weights.cumsum() for length, own in pieces.items()}
    beads = np.array([length * own[-1] for length, own in running.items()])
    losses = []
    for length in rng.choice(list(pieces), batches, p=beads / beads.sum()):
        rows = running[length].searchsorted(
            rng.random(_BEADS_A_BATCH // length) * running[length][-1]
        )
        values, wanted = _varied(
            *(torch.from_numpy(each[rows]).float() for each in pieces[length][:2])
        )
        with torch.autocast("cpu", torch.bfloat16):
            said = net(values.flatten(1, 2)[:, None].contiguous(memory_format=torch.channels_last))
        loss = _losses(said[:, : len(Reading), :, 0].transpose(1, 2).float(), wanted)
        optimiser.zero_grad()
        (loss @ _IMPORTANCE).backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.detach())
        if len(losses) == batches // 10:
            print("network's losses:", torch.stack(losses).mean(0).numpy().round(3), flush=True)
            losses.clear()
    return _in_integers(net.eval())


def _build() -> nn.Sequential:
    """Its first axis runs along the ribbon."""
    net, inputs = nn.Sequential(), 1
    for width, height, stride, outputs in LAYERS:
        net.append(nn.Conv2d(inputs, outputs, (width, height), stride, ((width - 1) // 2, 0)))
        net.extend([nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])
        inputs = outputs
    return net[:-2].to(memory_format=torch.channels_last)


def _varied(values: torch.Tensor, wanted: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Half are turned over, a few are inverted, and all change a little in tone."""
    half, few = len(values) // 2, slice(None, None, 12)
    values[:half], wanted[:half] = values[:half].flip(1, 2, 3), wanted[:half].flip(1)
    wanted[:half, :, _EDGES] = -wanted[:half, :, _EDGES[::-1]]
    wanted[:half, :, Reading.forward] = 1 - wanted[:half, :, Reading.forward]
    values[few], wanted[few, :, Reading.dark] = -values[few], 1 - wanted[few, :, Reading.dark]
    gain, offset = torch.randn(2, len(values), 1, 1, 1)
    return values * ((0.15 * gain).exp() / _INPUT_UNIT) + 0.15 * offset, wanted


def _losses(said: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    known, wanted = ~wanted.isnan(), wanted.nan_to_num()
    is_edge = torch.tensor([column in _EDGES for column in Reading])
    odds = functional.binary_cross_entropy_with_logits(
        said, wanted, reduction="none", pos_weight=_RARITY
    )
    edges = functional.smooth_l1_loss(said, wanted, reduction="none", beta=0.2)
    return (torch.where(is_edge, edges, odds) * known).sum((0, 1)) / (known.sum((0, 1)) + 32)


def _in_integers(net: nn.Sequential) -> Network:
    layers, weights, biases, rows, unit = [], [], [], RIBBON_ROWS, _INPUT_UNIT
    for conv, following in itertools.pairwise([*net, None]):
        if not isinstance(conv, nn.Conv2d):
            continue
        conv = nn.utils.fuse_conv_bn_eval(conv, following) if following else conv
        outputs, inputs, width, height = conv.weight.shape
        stride, one = conv.stride[0], UNIT << WEIGHT_BITS
        firsts = sum(map(len, weights)), sum(map(len, biases))
        layers.append((width, height, stride, rows, inputs, outputs, *firsts))
        scaled = (conv.weight.detach().numpy() * one / unit).round().clip(-MOST_ACTIVE, MOST_ACTIVE)
        in_pairs = scaled.transpose(0, 2, 3, 1).reshape(outputs, -1, 2)
        weights.append(in_pairs.transpose(1, 0, 2).ravel())
        biases.append((conv.bias.detach().numpy() * one).round() + (1 << (WEIGHT_BITS - 1)))
        rows, unit = (rows - height) // stride + 1, UNIT
    assert (rows, np.prod([layer[2] for layer in layers])) == (1, BEAD_COLUMNS)
    return Network(
        np.array(layers, np.int64),
        np.concatenate(weights).astype(np.int16),
        np.concatenate(biases).astype(np.int32),
    )
