"""Optional dependencies."""

import importlib
from typing import Any

from gputext.errors import Error, MissingExtra


def require(module: str, extra: str, failure: type[Error] = MissingExtra) -> Any:
    """Import `module`, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise failure(f"this needs {module}: pip install 'gputext[{extra}]'") from error
