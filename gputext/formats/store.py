"""The files of the two tables, here or at a URL.

A piece is a Parquet file of one name in each table's folder. Its boxes are written first, and its
images, which hold the boxes' size and checksum, make it count.
"""

import contextlib
import os
import secrets
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from gputext.formats.atomic import replacing
from gputext.formats.earlier import upgraded_tables
from gputext.formats.parquet import Form, Tables, box_counts
from gputext.remote import urls
from gputext.support.extras import require

FOLDERS = Tables("boxes.parquet", "images.parquet")
HAS_CELLS = b"cells"  # noted with the images, where their boxes have the column `cell`


class Damaged(Exception):
    """The bytes of a piece arrived, and are wrong. A store that cannot be reached is no damage."""


class Draft(NamedTuple):
    """A piece under a name that readers pass over."""

    name: str
    form: Form


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._parquet = require("pyarrow.parquet", "tables")
        self._remote = urls.is_url(folder)
        if self._remote:
            self._system, self._root = urls.filesystem(folder)
        else:
            self._system = require("fsspec", "tables").filesystem("file")
            self._root = os.path.realpath(folder)

    def sizes(self) -> Tables:
        """For each table, the size of each file, by name. A file in the table's place is ""."""

        def listed(table: str) -> dict[str, int]:
            folder = self._path(table, "").rstrip("/")
            with contextlib.suppress(FileNotFoundError), self._reaching(table, ""):
                return {
                    each["name"].rpartition(table)[2].strip("/"): each["size"]
                    for each in self._system.ls(folder, detail=True)
                    if each["size"] or not each["name"].endswith(f"{table}/")  # a folder's marker
                }
            return {}

        self._system.invalidate_cache()
        return Tables(*map(listed, FOLDERS))

    def write(self, name: str, tables: Tables) -> None:
        boxes = self._encode(tables.boxes)
        proof = {b"boxes": f"{len(boxes)} {zlib.crc32(boxes)}", HAS_CELLS: ""}
        self._put(FOLDERS.boxes, name, boxes)
        self._put(FOLDERS.images, name, self._encode(tables.images.replace_schema_metadata(proof)))

    def draft(self, tables: Tables) -> Draft:
        self.write(name := f".{secrets.token_hex(12)}.part", tables)
        return Draft(name, Form.of(tables.images))

    def read(self, name: str) -> Tables:
        return upgraded_tables(self._stored(name))

    def checked_images(self, name: str, size_of_boxes: int | None) -> Any:
        """A piece's images, if its boxes are those that were written with them."""
        images = self.decode(FOLDERS.images, name)
        proof = (images.schema.metadata or {}).get(b"boxes")
        if size_of_boxes is None:
            whole = False
        elif proof is None:  # then the rows must add up
            tables = self._stored(name)
            whole = len(tables.boxes) == box_counts(images).sum()
            images = upgraded_tables(tables).images if whole else images
        elif self._remote:  # an object store guards its bytes itself, and they are slow to fetch
            whole = proof.startswith(b"%d " % size_of_boxes)
        else:
            whole = proof == b"%d %d" % (size_of_boxes, zlib.crc32(self._get(FOLDERS.boxes, name)))
        if not whole:
            raise Damaged(self._shown(FOLDERS.boxes, name))
        return images

    def decode(self, table: str, name: str) -> Any:
        data = require("pyarrow", "tables").BufferReader(self._get(table, name))
        try:
            file = self._parquet.ParquetFile(data, page_checksum_verification=True)
            return file.read(use_threads=False)
        except (OSError, ValueError, NotImplementedError) as error:
            raise Damaged(self._shown(table, name)) from error

    def rename(self, name: str, new: str, tables: Iterable[str] = FOLDERS) -> None:
        for table in tables:
            with self._reaching(table, name):
                self._system.mv(self._path(table, name), self._path(table, new))

    def remove(self, name: str) -> None:
        for table in reversed(FOLDERS):
            with contextlib.suppress(FileNotFoundError), self._reaching(table, name):
                self._system.rm_file(self._path(table, name))

    def _stored(self, name: str) -> Tables:
        return Tables(*(self.decode(table, name) for table in FOLDERS))

    def _encode(self, table: Any) -> bytes:
        sink = require("pyarrow", "tables").BufferOutputStream()
        self._parquet.write_table(table, sink, compression="zstd", write_page_checksum=True)
        return sink.getvalue().to_pybytes()

    def _get(self, table: str, name: str) -> bytes:
        with self._reaching(table, name):
            return self._system.cat_file(self._path(table, name))

    def _put(self, table: str, name: str, data: bytes) -> None:
        with self._reaching(table, name):
            if self._remote:
                self._system.pipe_file(self._path(table, name), data)
                return
            with replacing(self._path(table, name)) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())  # since an older version may be removed next

    def _path(self, table: str, name: str) -> str:
        return f"{self._root.rstrip('/')}/{table}/{name}"

    def _shown(self, table: str, name: str) -> str:
        return f"{self.folder.rstrip('/')}/{table}/{name}"

    def _reaching(self, table: str, name: str) -> contextlib.AbstractContextManager[None]:
        return urls.reaching(self._shown(table, name))
