"""Run the notebooks and store them with small outputs: python notebooks/store.py"""

import base64
import io
import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

FOLDER = Path(__file__).parent
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
WIDEST = 1200


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, record_timing=False, coalesce_streams=True)
    return client.execute(cwd=FOLDER)


def shrink(png):
    """A picture's output, as a PNG or a JPEG, whichever is smaller."""
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    picture.thumbnail((WIDEST, picture.height))
    files = {"png": io.BytesIO(), "jpeg": io.BytesIO()}
    for kind, file in files.items():
        picture.save(file, kind, optimize=True, quality=70, subsampling=0)
    kind = min(files, key=lambda kind: files[kind].tell())
    return {f"image/{kind}": base64.b64encode(files[kind].getvalue()).decode()}


def store(path):
    notebook = execute(path)
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if "image/png" in output.get("data", ()):
                output.data = shrink(output.data["image/png"])
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ.pop("GPUTEXT_NOTEBOOK_IMAGES", None)  # with which the tests make them small
    os.environ["PYTHONPATH"] = str(FOLDER.resolve().parent)  # this clone, whatever is installed
    for path in NOTEBOOKS:
        store(path)
