"""The progress bar."""

import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from gputext.result import Result


def tracked(results: Iterable[Result], total: int | None, shown: bool | None) -> Iterator[Result]:
    """Count inputs as their last pages pass. By default only where someone can see it."""
    notebook = type(sys.stderr).__module__.startswith(("ipykernel", "google.colab"))
    if shown is None:
        shown = notebook or (sys.stderr is not None and sys.stderr.isatty())
    if not shown:
        yield from results
        return
    from tqdm import std

    base = std.tqdm
    if notebook and find_spec("ipywidgets"):
        from tqdm import notebook as widgets

        base = widgets.tqdm
    bar_type = type("Bar", (base,), {"monitor_interval": 0})  # or its thread outlives the run
    with bar_type(total=total, unit=" images", miniters=1) as bar:
        for result in results:
            bar.update(result.page == result.page_count)
            yield result
