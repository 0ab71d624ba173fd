"""Inputs read a second time, to draw on."""

import os
import threading

from gputext.errors import ImageError
from gputext.io.document import Document
from gputext.io.reading import open_document
from gputext.settings import Settings


class Originals:
    """Each thread's last file stays open, since opening a document visits all of its pages."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[int, tuple[str, Document]] = {}

    def document(self, path: str) -> Document:
        """It is good until this thread asks for another."""
        thread = threading.get_ident()
        if thread in self._open and self._open[thread][0] != path:
            self._open.pop(thread)[1].close()
        if thread not in self._open:
            if os.path.exists(path) and not os.path.isfile(path):
                raise ImageError("--overlay cannot read a pipe again: save it to a file")
            document = open_document(path, self._settings.dpi, self._settings.max_pixels)
            self._open[thread] = path, document
        return self._open[thread][1]

    def close(self) -> None:
        while self._open:
            _, (_, document) = self._open.popitem()
            document.close()
