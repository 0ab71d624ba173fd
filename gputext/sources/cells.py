"""The images in the cells of a Parquet file."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from gputext.errors import ImageError
from gputext.remote.credentials import public
from gputext.sources.entry import Entry
from gputext.support.extras import require

_BATCH_ROWS = 16
_BUFFER = 2**20  # bytes; with no buffer, Arrow reads a whole row group at once


def table_entries(file: IO[bytes], column: str | None, key: str | None) -> Iterator[Entry]:
    """Each row's image, or its list of them. Only the columns that are needed are read."""
    parquet = require("pyarrow.parquet", "tables")
    table = parquet.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False)
    column = _image_column(table.schema_arrow, column)
    if key is not None and key not in table.schema_arrow.names:
        names = ", ".join(table.schema_arrow.names)
        raise ImageError(f"it has no column {key!r}: pass one of {names} as the key")
    columns = [column] if key is None else [column, key]
    batches = (
        batch
        for group in range(table.num_row_groups)
        for batch in table.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)
    )
    for number, row in enumerate(row for batch in batches for row in batch.to_pylist()):
        cells, own = row[column], row.get(key)
        own = own if own is None or isinstance(own, int) else str(own)
        several = isinstance(cells, list)
        for at, cell in enumerate(cells if several else [cells]):
            cell = cell if isinstance(cell, dict) else {"bytes": cell}
            name = public(cell.get("path") or "") or (str(at) if several else None)
            yield Entry(partial(_contents, cell["bytes"]), name, number, own)


def _contents(data: bytes | None) -> bytes | ImageError:
    # A path in someone's table is not followed: it could name any file on this machine.
    return ImageError("the cell holds no bytes: embed the image") if data is None else data


def _image_column(schema: Any, column: str | None) -> str:
    types = require("pyarrow", "tables").types

    def holds_files(kind: Any) -> bool:
        if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
            return holds_file(kind.value_type)
        return holds_file(kind)

    def holds_file(kind: Any) -> bool:
        if types.is_struct(kind):
            return any(part.name == "bytes" and holds_file(part.type) for part in kind)
        return types.is_binary(kind) or types.is_large_binary(kind) or types.is_binary_view(kind)

    names = [field.name for field in schema if holds_files(field.type)]
    if not names:
        raise ImageError("no column holds bytes: pass a table with the images' files in it")
    if column is None and len(names) == 1:
        return names[0]
    if column is None or column not in names:
        cause = "several columns hold bytes" if column is None else f"{column!r} holds no bytes"
        raise ImageError(f"{cause}: pass one of {', '.join(names)} as the column")
    return column
