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


def write_video(
    path, frames, codec="libx264", rotation=0, mirrored=False, tags=(), rate=10, **options
):
    """`frames` maps milliseconds to pictures with even sides: grey, or planes of (3, H, W)."""
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=rate, options={"g": "5"})
        stream.height, stream.width = next(iter(frames.values())).shape[-2:]
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.pix_fmt = "yuv420p"
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for name, value in dict(tags).items():
            setattr(stream.codec_context, name, value)
        for time, picture in frames.items():
            form = "gray" if picture.ndim == 2 else "yuv444p"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format=form)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


WRITERS = {"a.tar": write_tar, "a.zip": write_zip, "a.parquet": write_table}
