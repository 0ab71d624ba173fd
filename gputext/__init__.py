"""Find the text in images, on the GPU or the CPU. There is nothing to download.

>>> import gputext
>>> len(gputext.detect("notebooks/samples/sign.jpg").lines)
3
"""

from gputext import classic, plot
from gputext.api import detect
from gputext.backends import backend_info
from gputext.batch.many import detect_many
from gputext.classic import measure_regions
from gputext.errors import BackendUnavailable, Error, ImageError
from gputext.fitting import fit
from gputext.formats.coco import write_coco
from gputext.formats.pagexml import write_page_xml
from gputext.formats.parquet import to_dataframes
from gputext.formats.pieces import write_parquet
from gputext.formats.records import read_json
from gputext.methods.classic import Classic
from gputext.methods.contrast import Contrast
from gputext.plot import drawing, verdicts
from gputext.redaction import redact
from gputext.results.boxes import Boxes
from gputext.results.rereading import pixels_of
from gputext.results.result import Lent, Result

Lent.pixels_of, Lent.why, Lent.png_of = pixels_of, verdicts.why, drawing.png_of

__version__ = "0.2.0"

__all__ = [
    "BackendUnavailable",
    "Boxes",
    "Classic",
    "Contrast",
    "Error",
    "ImageError",
    "Result",
    "backend_info",
    "classic",
    "detect",
    "detect_many",
    "fit",
    "measure_regions",
    "plot",
    "read_json",
    "redact",
    "to_dataframes",
    "write_coco",
    "write_page_xml",
    "write_parquet",
]
