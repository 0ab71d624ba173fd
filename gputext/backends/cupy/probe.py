"""Finds out whether the GPU backend can run, by running a little of it."""

import importlib
import os
from typing import NamedTuple

import numpy as np

from gputext.backends.columns import Region
from gputext.errors import BackendUnavailable
from gputext.tables import Array, Int, add_to

_INSTALL = "install gputext with the extra cuda12 or cuda13, whichever nvidia-smi names"
_SPAWN = (
    "CUDA cannot be used in a process that was forked after it started; start workers with "
    "'spawn' (multiprocessing_context='spawn' for a DataLoader), or pass backend='numpy'"
)
_NOT_INITIALISED, _NO_DEVICE = 3, 100  # values of cudaError_t
_LEAST_CAPABILITY = 7, 0  # for __match_any_sync
_LEAST_FOR_CUDA_13 = 7, 5

_started_in: int | None = None


class Probe(NamedTuple):
    works: bool
    seen: bool  # whether CUDA counted a device
    finding: str  # the device, or else the cause and the cure


def probe() -> Probe:
    global _started_in
    try:
        import cupy
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return Probe(False, False, f"CuPy is not installed; {_INSTALL}")
        cure = "set CUPY_CACHE_DIR to a writable folder" if isinstance(error, OSError) else _INSTALL
        return Probe(False, False, f"CuPy does not load ({_brief(error)}); {cure}")

    try:
        if not cupy.cuda.runtime.getDeviceCount():
            raise cupy.cuda.runtime.CUDARuntimeError(_NO_DEVICE)
    except Exception as error:
        findings = {
            _NO_DEVICE: "there is no CUDA device; check nvidia-smi and CUDA_VISIBLE_DEVICES",
            _NOT_INITIALISED: _SPAWN,
        }
        no_driver = f"no NVIDIA driver suits CuPy ({_brief(error)}); install or update the driver"
        return Probe(False, False, findings.get(getattr(error, "status", 0), no_driver))
    _started_in = os.getpid()

    device = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
    name, capability = device["name"].decode(), (device["major"], device["minor"])
    if capability < _LEAST_CAPABILITY:
        has, needs = ("{}.{}".format(*each) for each in (capability, _LEAST_CAPABILITY))
        return Probe(False, True, f"{name} has compute capability {has}, and gputext needs {needs}")

    try:
        importlib.import_module("cucim.skimage.measure")
    except Exception as error:
        return Probe(False, True, f"cuCIM does not load ({_brief(error)}); {_INSTALL}")

    try:
        _try_kernels()
    except Exception as error:
        cure = f"check that the GPU has free memory, and {_INSTALL}"
        if capability < _LEAST_FOR_CUDA_13:
            cure = f"CUDA 13 has dropped {name}, so install gputext with the extra cuda12"
        return Probe(False, True, f"a kernel does not run ({_brief(error)}); {cure}")
    return Probe(True, True, f"a kernel ran on {name}")


def _try_kernels() -> None:
    """One of each kind: cuCIM's, those of the .cu files, and a step."""
    from gputext.backends.cupy import planes, regions, steps

    _, found = regions.label(planes.from_arrays([np.array([[1, 0, 1, 1]], np.uint8)]))
    steps.run(_add_up_areas, len(found) - 1, found)
    if found[:, Region.area].tolist() != [3, 2]:
        raise RuntimeError("a wrong result came back")


def _add_up_areas(row: Int, regions: Array) -> None:
    add_to(regions[0], Region.area, regions[row + 1, Region.area])


def refuse_after_fork() -> None:
    if _started_in not in (None, os.getpid()):
        raise BackendUnavailable(_SPAWN)


def _brief(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if any(map(str.isalpha, line))]
    return lines[0].strip() if lines else type(error).__name__
