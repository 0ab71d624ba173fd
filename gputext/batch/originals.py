"""Inputs read a second time, to draw on."""

import os
import threading

from gputext.batch.shards import Place
from gputext.detection.settings import Settings
from gputext.errors import ImageError
from gputext.images.document import Document
from gputext.images.reading import open_document


class Originals:
    """Each thread's last file stays open, since opening a document visits all of its pages."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[int, tuple[tuple[str, int], Document]] = {}

    def document(self, place: Place) -> Document:
        """It is good until this thread asks for another."""
        thread, path = threading.get_ident(), place.source.location
        if thread in self._open and self._open[thread][0] != (path, place.entry):
            self._open.pop(thread)[1].close()
        if thread not in self._open:
            if place.original is None and os.path.exists(path) and not os.path.isfile(path):
                raise ImageError("a pipe cannot be read again to draw on: save it to a file")
            image = path if place.original is None else place.original
            document = open_document(image, self._settings.dpi, self._settings.max_pixels)
            self._open[thread] = (path, place.entry), document
        return self._open[thread][1]

    def close(self) -> None:
        while self._open:
            _, (_, document) = self._open.popitem()
            document.close()
