"""Small archives, tables and videos."""

import io
import tarfile
import zipfile
from fractions import Fraction

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pictures import encoded, numbered


def members(count, start=0):
    return [(f"{n:04}.png", encoded(numbered(n))) for n in range(start, start + count)]


def write_tar(path, files, mode="w"):
    with tarfile.open(path, mode, format=tarfile.GNU_FORMAT) as tar:
        for name, data in files:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return str(path)


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return str(path)


def write_table(path, files):
    """As Hugging Face stores images, with an integer key beside them."""
    cells = [{"bytes": data, "path": name} for name, data in files]
    table = pa.table({"id": range(700, 700 + len(cells)), "image": cells})
    pq.write_table(table, path, row_group_size=3)
    return str(path)


def write_video(path, frames, codec="libx264", rotation=0, **options):
    """`frames` maps milliseconds to grey pictures with even sides."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=10, options={"g": "5"})
        stream.height, stream.width = next(iter(frames.values())).shape
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.pix_fmt = "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for time, picture in frames.items():
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="gray")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


WRITERS = {"a.tar": write_tar, "a.zip": write_zip, "a.parquet": write_table}
