"""The progress bar."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from gputext.results.result import Result


@contextlib.contextmanager
def bar(total: int | None, shown: bool | None) -> Iterator[Callable[[Result | int], None]]:
    """Gives a function that counts a result, or so many. By default only where it can be seen."""
    notebook = type(sys.stderr).__module__.startswith(("ipykernel", "google.colab"))
    if shown is None:
        shown = notebook or (sys.stderr is not None and sys.stderr.isatty())
    if not shown:
        yield lambda _: None
        return
    from tqdm import std

    base = std.tqdm
    if notebook and find_spec("ipywidgets"):
        from tqdm import notebook as widgets

        base = widgets.tqdm
    bar_type = type("Bar", (base,), {"monitor_interval": 0})  # or its thread outlives the run
    with bar_type(total=total, unit=" images", miniters=1) as meter:

        def advance(done: Result | int) -> None:
            if isinstance(done, int) or (done.member, done.row, done.time) != (None, None, None):
                meter.total = None  # nobody knows how many images the shards hold
            # A document counts when its last page passes.
            meter.update(done if isinstance(done, int) else done.page == done.page_count)

        yield advance
