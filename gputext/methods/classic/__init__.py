"""The classic method, as Su Jianlin published it. docs/classic.md numbers its steps."""

from gputext.methods.classic.method import VERDICTS, Classic

__all__ = ["VERDICTS", "Classic"]
