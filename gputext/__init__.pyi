from . import classic as classic
from . import errors as errors
from . import plot as plot
from .backends import backend_info as backend_info
from .batch.many import detect_many as detect_many
from .classic import measure_regions as measure_regions
from .detection.api import detect as detect
from .errors import BackendUnavailable as BackendUnavailable
from .errors import Error as Error
from .errors import ImageError as ImageError
from .fitting import fit as fit
from .formats.coco import write_coco as write_coco
from .formats.pagexml import write_page_xml as write_page_xml
from .formats.parquet import to_dataframes as to_dataframes
from .formats.pieces import write_parquet as write_parquet
from .formats.records import read_json as read_json
from .methods.classic import Classic as Classic
from .methods.contrast import Contrast as Contrast
from .redaction import redact as redact
from .results.boxes import Boxes as Boxes
from .results.result import Result as Result
from .video.cues import subtitles as subtitles

__version__: str
