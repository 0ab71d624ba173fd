"""Cuts the planes of a pyramid into dark and light layers, each pixel by its own window."""

from gputext.backends.cupy.launch import Kernels
from gputext.backends.cupy.planes import Planes
from gputext.backends.cupy.pyramid import Pyramids

_kernels = Kernels("canvas.cuh", "bits.cuh", "layers.cu")


def local_layers(pyramids: Pyramids, floor: int, colour_floor: int, rule_length: int) -> Planes:
    layers = pyramids.canvas.blank()
    dark, light = layers.blank_bits(), layers.blank_bits()
    _kernels.per_tile(
        "cut_layers", pyramids.greys, pyramids.planes, floor, colour_floor, dark, light
    )
    _kernels.per_tile("erase_rules", layers, rule_length, dark, light)
    return layers
