"""The two backends, and the choice between them."""

from gputext.backends.choice import BackendInfo, backend_info, choose
from gputext.backends.protocol import Backend

__all__ = ["Backend", "BackendInfo", "backend_info", "choose"]
