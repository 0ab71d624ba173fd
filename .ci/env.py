"""Runs a command in gputext's own virtual environment, which it first makes if need be.

    python .ci/env.py gputext info
    python .ci/env.py --dev pytest     # with all that the tests and the linters need

It installs the CUDA extra that suits the NVIDIA GPU and its driver, if there is one.
"""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv-gputext"
SCRIPTS = HOME / ("Scripts" if os.name == "nt" else "bin")
LEAST_CAPABILITY, LEAST_FOR_CUDA_13 = 7.0, 7.5
# What tests/hostcupy hooks into. cuCIM's own dependencies would add the whole CUDA toolkit.
EMULATION = [
    ["cupy-cuda13x==14.2.0", "nvidia-cuda-nvrtc==13.0.*", "nvidia-cuda-runtime==13.0.*"],
    ["click", "scikit-image>=0.23.2,<0.27"],
    ["--no-deps", "cucim-cu13==26.10.0"],
]


def ask_driver(*options: str) -> str:
    return subprocess.run(["nvidia-smi", *options], capture_output=True, text=True).stdout


def cuda_extras() -> list[str]:
    """A V100 needs cuda12 whatever its driver is, and an older GPU cannot be used at all."""
    if sys.platform != "linux" or not shutil.which("nvidia-smi"):
        return []
    version = re.search(r"CUDA[\w ]* Version *: *(\d+)", ask_driver())
    listed = re.findall(r"^\d+\.\d+", ask_driver("--query-gpu=compute_cap", "--format=csv"), re.M)
    usable = [capability for capability in map(float, listed) if capability >= LEAST_CAPABILITY]
    if not version or int(version[1]) < 12 or not usable:
        return []
    return ["cuda13" if int(version[1]) >= 13 and min(usable) >= LEAST_FOR_CUDA_13 else "cuda12"]


def install(dev: bool) -> None:
    cuda = cuda_extras()
    extras = ",".join(cuda + ["dev"] * dev)
    steps = [["--editable", f"{ROOT}[{extras}]" if extras else str(ROOT)]]
    if dev and not cuda and sys.platform == "linux" and shutil.which("g++"):
        steps += EMULATION
    stamp = HOME / ("dev.stamp" if dev else "user.stamp")
    wanted = f"{sys.version} {steps} {(ROOT / 'pyproject.toml').read_bytes()!r}".encode()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing gputext into {HOME}", file=sys.stderr)
    venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    pip = [str(SCRIPTS / "python"), "-m", "pip", "--quiet", "--disable-pip-version-check"]
    for step in steps:
        if subprocess.call([*pip, "install", *step]):
            sys.exit("The installation failed; pip says why above.")
    stamp.write_bytes(wanted)


def main(command: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gputext needs Python 3.11 or newer.")
    dev = command[:1] == ["--dev"]
    if not command[dev:]:
        sys.exit(__doc__)
    install(dev)
    name, *arguments = command[dev:]
    os.environ["PATH"] = f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', '')}"
    program = shutil.which(name) or sys.exit(f"{name}: no such command")
    if os.name == "nt":
        return subprocess.call([program, *arguments])
    os.execv(program, [program, *arguments])  # so that Ctrl-C reaches only the command


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
