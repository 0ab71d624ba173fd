"""What the tests for leaks measure."""

import gc
import sys
import tracemalloc


def held_after(calls, function):
    """The traced bytes that are still held after so many calls."""
    for _ in range(calls):
        function()
    # Python keeps up to 4,096 names that were looked up, which would pass for a slow leak.
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
    gc.collect()
    return tracemalloc.get_traced_memory()[0]
