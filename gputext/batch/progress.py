"""The progress bar."""

import contextlib
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from gputext.results.result import Result
from gputext.support.progress_bars import drawn, in_notebook


@contextlib.contextmanager
def bar(total: int | None, shown: bool | None) -> Iterator[Callable[[Result | int], None]]:
    """Gives a function that counts a result, or so many. By default only where it can be seen."""
    base = None
    if shown is not False and in_notebook() and find_spec("ipywidgets"):
        from tqdm import notebook

        base = notebook.tqdm
    with drawn(shown, base, total=total, unit=" images", miniters=1) as meter:

        def advance(done: Result | int) -> None:
            if isinstance(done, int) or (done.member, done.row, done.time) != (None, None, None):
                meter.total = None  # nobody knows how many images the shards hold
            # A document counts when its last page passes.
            meter.update(done if isinstance(done, int) else done.page == done.page_count)

        yield advance
