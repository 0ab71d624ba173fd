"""A run's Parquet tables, which also record what it has done."""

import os
from collections import defaultdict
from typing import Any

from gputext.batch.plan import Input, Plan, is_rival
from gputext.io.parquet import Pieces, as_text
from gputext.result import Result


class Ledger:
    """Opening it drops the rows of the plan's inputs that failed or have gone stale."""

    def __init__(self, plan: Plan) -> None:
        self._pieces = Pieces(plan.out, notes=("name", "path", "stamp"))
        self._whole: set[str] = set()
        self._pages: dict[str, dict[int | None, int | None]] = defaultdict(dict)
        names = {as_text(name): name for name in plan.names} if self._pieces.names() else {}

        def stays(row: dict[str, Any]) -> bool:
            if row.get("name") not in names:
                return True
            source = plan[names[row["name"]]]
            if is_rival(row["path"], source):
                return True
            if row["error"] or row["stamp"] != source.stamp:
                return False
            if row["page"]:
                self._pages[source.name][row["page"]] = row["page_count"]
            else:
                self._whole.add(source.name)
            return True

        self._pieces.prune(stays)

    def finished(self, source: Input) -> dict[int | None, int | None]:
        """The pages that earlier runs entered, each with the number of pages."""
        return {None: None} if source.name in self._whole else self._pages.get(source.name, {})

    def add(self, result: Result) -> None:
        source = result.source
        if result.page not in self.finished(source):
            path = os.path.abspath(source.path)
            self._pieces.add(result, name=source.name, path=path, stamp=source.stamp)

    def flush(self) -> None:
        self._pieces.flush()
