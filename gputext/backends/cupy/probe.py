"""Finds out whether the GPU backend can run, by running a little of it."""

import os
from typing import NamedTuple

from gputext.errors import BackendUnavailable

_INSTALL = "install gputext with the extra cuda12 or cuda13, whichever nvidia-smi names"
_SPAWN = (
    "CUDA cannot be used in a process that was forked after it started; start workers with "
    "'spawn' (multiprocessing_context='spawn' for a DataLoader), or pass backend='numpy'"
)
_NOT_INITIALISED, _NO_DEVICE = 3, 100  # values of cudaError_t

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

    try:
        from cucim.skimage.measure import label
    except Exception as error:
        return Probe(False, True, f"cuCIM does not load ({_brief(error)}); {_INSTALL}")

    try:
        _, count = label(cupy.asarray([[1, 0, 1]], "uint8"), return_num=True)
        if count != 2:
            raise RuntimeError("a wrong result came back")
    except Exception as error:
        cure = f"check that the GPU has free memory, and {_INSTALL}"
        return Probe(False, True, f"a kernel does not run ({_brief(error)}); {cure}")
    device = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    return Probe(True, True, f"a kernel ran on {device}")


def refuse_after_fork() -> None:
    if _started_in not in (None, os.getpid()):
        raise BackendUnavailable(_SPAWN)


def _brief(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if any(map(str.isalpha, line))]
    return lines[0].strip() if lines else type(error).__name__
