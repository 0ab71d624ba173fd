"""Counting the lines that were read badly, so that a script which the engine lacks is noticed."""

import logging
from dataclasses import dataclass

from gputext.ocr.engines import Engine
from gputext.results.result import Result
from gputext.tables import Array

logger = logging.getLogger(__name__)

_MANY = 1 / 3  # of the lines


@dataclass
class Doubts:
    doubtful: int = 0
    lines: int = 0

    @classmethod
    def of(cls, result: Result, engine: Engine | None) -> "Doubts":
        return cls.among(result.lines.confidence, engine) if engine and not result.error else cls()

    @classmethod
    def among(cls, confidences: Array, engine: Engine) -> "Doubts":
        return cls(int((confidences < engine.low).sum()), len(confidences))

    def __add__(self, other: "Doubts") -> "Doubts":
        return Doubts(self.doubtful + other.doubtful, self.lines + other.lines)

    def __str__(self) -> str:
        advice = ": does the engine know their script?" * self._are_many()
        return f"{self.doubtful:,} of {self.lines:,} lines were read with low confidence{advice}"

    def warn(self) -> None:
        if self._are_many():
            logger.warning("%s", self)

    def _are_many(self) -> bool:
        return self.doubtful > _MANY * self.lines
