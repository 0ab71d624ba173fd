"""Runs a command in gputext's own virtual environment, which it first makes if need be.

    python .ci/env.py gputext info
    python .ci/env.py --dev pytest     # with all that the tests and the linters need

It installs the CUDA extra that suits the NVIDIA driver, if there is one.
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
# What tests/hostcupy hooks into. cuCIM's own dependencies would add the whole CUDA toolkit.
EMULATION = [
    ["cupy-cuda13x==14.2.0", "nvidia-cuda-nvrtc==13.0.*", "nvidia-cuda-runtime==13.0.*"],
    ["click", "lazy-loader>=0.4", "scikit-image>=0.23.2,<0.27"],
    ["--no-deps", "cucim-cu13==26.10.0"],
]


def cuda_extras() -> list[str]:
    if sys.platform != "linux" or not shutil.which("nvidia-smi"):
        return []
    report = subprocess.run(["nvidia-smi"], capture_output=True, text=True).stdout
    version = re.search(r"CUDA[\w ]* Version *: *(\d+)", report)
    return [f"cuda{min(int(version[1]), 13)}"] if version and int(version[1]) >= 12 else []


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
