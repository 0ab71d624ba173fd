"""Searchable PDF. This is gputext as OCRmyPDF's engine: `ocrmypdf --plugin gputext.pdf`."""

import math
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, NoReturn

from ocrmypdf import OcrElement, OcrEngine, OrientationConfidence, hookimpl
from ocrmypdf.builtin_plugins import tesseract_ocr
from ocrmypdf.exceptions import BadArgsError, MissingDependencyError
from ocrmypdf.helpers import available_cpu_count

import gputext
from gputext.ocr.engines import engine_of
from gputext.pdf.layer import text_layer

register_options = tesseract_ocr.register_options  # which OCRmyPDF reads whatever its engine


@hookimpl
def initialize(plugin_manager: Any) -> None:
    plugin_manager.set_blocked(tesseract_ocr.__name__)  # or it would demand the program


@hookimpl
def add_options(parser: ArgumentParser) -> None:
    engines = "rapidocr (the default), tesseract, or with languages as in tesseract:deu+fra"
    parser.add_argument("--gputext-read", metavar="ENGINE", help=f"Read with {engines}.")


@hookimpl
def check_options(options: Any) -> None:
    if options.pdf_renderer == "sandwich":
        raise BadArgsError("only Tesseract draws its own layer: leave out --pdf-renderer")
    options.extra_attrs["gputext_read"] = options.extra_attrs.get("gputext_read") or "rapidocr"
    try:
        engine_of(options.extra_attrs["gputext_read"])
    except gputext.Error as error:
        raise MissingDependencyError(str(error)) from None


@hookimpl
def validate(pdfinfo: Any, options: Any) -> None:
    """Where there are fewer pages than jobs, each page is read on several threads."""
    jobs = options.jobs or available_cpu_count()
    options.extra_attrs["gputext_workers"] = math.ceil(jobs / len(pdfinfo))


@hookimpl
def get_ocr_engine(options: Any) -> OcrEngine | None:
    return None if options and options.ocr_engine == "none" else Engine()


class Engine(OcrEngine):
    @staticmethod
    def version() -> str:
        return gputext.__version__

    @staticmethod
    def creator_tag(options: Any) -> str:
        return str(Engine())

    def __str__(self) -> str:
        return f"gputext {self.version()}"

    @staticmethod
    def languages(options: Any) -> set[str]:
        """None is named, so OCRmyPDF refuses none."""
        return set()

    @staticmethod
    def get_orientation(input_file: Path, options: Any) -> OrientationConfidence:
        """It is as confident as the page has words."""
        result = gputext.detect(input_file, keep=())
        return OrientationConfidence(round(result.rotation / 90) % 4 * 90, len(result.words))

    @staticmethod
    def get_deskew(input_file: Path, options: Any) -> float:
        return math.remainder(gputext.detect(input_file, keep=()).rotation, 90)

    @staticmethod
    def supports_generate_ocr() -> bool:
        return True

    @staticmethod
    def generate_ocr(
        input_file: Path, options: Any, page_number: int = 0
    ) -> tuple[OcrElement, str]:
        read, workers = options.gputext_read, options.gputext_workers
        result = gputext.detect(input_file, keep=(), read=read, workers=workers)
        return text_layer(result), result.text

    @staticmethod
    def generate_hocr(*_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("gputext gives OCRmyPDF its words through generate_ocr alone")

    generate_pdf = generate_hocr
