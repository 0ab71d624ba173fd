"""Progress bars that leave nothing behind in the process."""

import sys
import threading
from typing import Any

_lock = threading.RLock()


def in_notebook() -> bool:
    return type(sys.stderr).__module__.startswith(("ipykernel", "google.colab"))


def drawn(shown: bool | None, base: Any = None, **options: Any) -> Any:
    """A tqdm. If `shown` is None, it draws only where it can be seen."""
    from tqdm import tqdm  # here, since most programs never draw one

    if shown is None:
        shown = in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
    # tqdm's thread would outlive the bar, and its lock fixes multiprocessing's start method.
    contained = type("Bar", (base or tqdm,), {"monitor_interval": 0, "_lock": _lock})
    return contained(disable=not shown, **options)
