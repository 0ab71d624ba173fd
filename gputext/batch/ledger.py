"""Which results an output folder holds, gathered from the outputs themselves at each start."""

import sqlite3

from gputext.batch.done import Done, Span


class Ledger:
    """It lies in a temporary file, so that memory does not grow with the folder."""

    def __init__(self) -> None:
        self._spans = sqlite3.connect("")
        self._spans.executescript(
            "CREATE TABLE spans (path, first, length, page, page_count, last, failed);"
            "CREATE INDEX by_place ON spans (path, page, first)"
        )

    def holds(self, path: str, span: Span) -> bool:
        """Whether any of the span's results is here already."""
        before = self._spans.execute(
            "SELECT first + length FROM spans WHERE path = ? AND page IS ? AND first < ?"
            " ORDER BY first DESC LIMIT 1",
            (path, span.page, span.first + span.length),
        ).fetchone()
        return before is not None and before[0] > span.first

    def enter(self, path: str, span: Span) -> bool:
        """False if it would be a double, which is then left out."""
        if self.holds(path, span):
            return False
        self._spans.execute("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?)", (path, *span))
        return True

    def done(self, path: str) -> Done:
        rows = self._spans.execute("SELECT * FROM spans WHERE path = ?", (path,))
        return Done(Span(*row[1:]) for row in rows)

    def close(self) -> None:
        self._spans.close()
