"""The command line."""

import contextlib
import dataclasses
import json
import os
import platform
import sys
from collections.abc import Collection, Iterator
from importlib import metadata
from typing import Annotated, Any, Literal

import typer
from tqdm import tqdm
from typer import Argument, Option

import gputext
from gputext import backends, found
from gputext.batch.names import TEXT
from gputext.batch.outputs import IN_THE_WAY
from gputext.batch.plan import Plan, same_file
from gputext.batch.run import Run, Wanted
from gputext.batch.shards import Sampling
from gputext.batch.tally import Tally
from gputext.detection.settings import METHODS, Settings, check_choice
from gputext.detection.warm_up import warm_up
from gputext.errors import Error, ImageError, LabelError, OptionError, OutputError
from gputext.formats import pictures
from gputext.formats.atomic import replacing
from gputext.images.reading import DPI, MAX_PIXELS
from gputext.ocr.engines import engine_of
from gputext.redaction import Redaction
from gputext.remote.credentials import scrubbed
from gputext.results.contents import WHY_NO_INK
from gputext.support.extras import require
from gputext.support.machine import cores, keep_freed_memory
from gputext.video import captions

_PACKAGES = (
    "numpy",
    "numba",
    "pillow",
    "cupy",
    "cucim",
    "pypdfium2",
    "pyarrow",
    "distributed",
    "fsspec",
    "av",
    "rapidocr",
    "ocrmypdf",
)

Method = Annotated[Literal["contrast", "classic"], Option(help="The method.")]
Parameters = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Set one of its parameters. Ratios are in thousandths: min_score=300 means 0.3.",
    ),
]
Mode = Annotated[found.Mode, Option(help="What an image shows.")]
Order = Annotated[found.Order, Option(help="The reading order.")]
Backend = Annotated[Literal["auto", "cupy", "numpy"], Option(help="GPU or CPU.")]
Dpi = Annotated[float, Option(help="The resolution at which a PDF is drawn.")]
MaxPixels = Annotated[int, Option(min=1, help="Refuse larger images.")]
MaxSide = Annotated[int | None, Option(min=1, help="Shrink the longer side to so many pixels.")]
_ENGINES = "rapidocr, tesseract, or with languages as in tesseract:deu+fra"
Engine = Annotated[str, Option(metavar="ENGINE", help=f"{_ENGINES}.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace FILE if it exists.")]
Workers = Annotated[int | None, Option(min=1, help="Threads. [default: one a core]")]
Progress = Annotated[bool | None, Option(help="Show a bar. [default: in a terminal]")]
Box = tuple[int, int, int, int]

app = typer.Typer(
    help="Find the text in images, on the GPU or the CPU.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def detect(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, globs or URLs.")],
    out: Annotated[str, Option("--out", "-o", metavar="OUT", help="The folder to write to.")],
    method: Method = "contrast",
    parameter: Parameters = None,
    mode: Mode = "page",
    order: Order = "auto",
    backend: Backend = "auto",
    dpi: Dpi = DPI,
    max_pixels: MaxPixels = MAX_PIXELS,
    max_side: MaxSide = None,
    quick: Annotated[
        bool, Option("--quick", help="Only lines, score and coverage: no words and no mask.")
    ] = False,
    read: Annotated[
        str | None, Option(metavar="ENGINE", help=f"Also read the lines: {_ENGINES}.")
    ] = None,
    lines: Annotated[
        Literal["rapidocr"] | None, Option(help="Take the lines from PP-OCR's larger detector.")
    ] = None,
    column: Annotated[str | None, Option(help="The Parquet column of the images.")] = None,
    key: Annotated[str | None, Option(help="A Parquet column to copy into the results.")] = None,
    every: Annotated[float, Option(help="Seconds between a video's frames; 0 takes all.")] = 1.0,
    ink: Annotated[bool, Option("--ink", help="Also write the OCR-ready image.")] = False,
    removal: Annotated[
        bool, Option("--removal-mask", help="Also the mask for inpainting.")
    ] = False,
    overlay: Annotated[bool, Option("--overlay", help="Also the boxes over the image.")] = False,
    redact: Annotated[
        Literal["fill", "blur", "inpaint"] | None,
        Option(help="Also the image or video without its text. What was not found stays."),
    ] = None,
    only: Annotated[
        str | None,
        Option(metavar="PATTERN", help="Redact only what matches. What was misread stays."),
    ] = None,
    level: Annotated[
        Literal["lines", "words"], Option(help="What goes with each match of --only.")
    ] = "lines",
    color: Annotated[str | None, Option(help="Fill with a bar of this colour, as black.")] = None,
    grow: Annotated[int, Option(min=0, help="Redact a wider margin, by so many pixels.")] = 0,
    page_xml: Annotated[bool, Option("--page-xml", help="Also PAGE XML.")] = False,
    coco: Annotated[bool, Option("--coco", help="Also one COCO file of OUT.")] = False,
    tables: Annotated[bool, Option("--tables", help="Also Parquet tables of OUT.")] = False,
    tables_only: Annotated[bool, Option("--tables-only", help="The tables alone.")] = False,
    retry: Annotated[bool, Option("--retry", help="Try shards' failed members again.")] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let other settings delete what is not written again.")
    ] = False,
    workers: Workers = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on Dask.")] = None,
    progress: Progress = None,
) -> None:
    """Find, read or remove the text of many images.

    It writes each image's boxes and mask under OUT. A PATH may also name PDFs, archives, Parquet
    files and videos. Run it again to do what is missing.
    """
    asked = {
        "ink.png": ink,
        "removal.png": removal,
        "overlay.png": overlay,
        "redacted.png": redact,
        "page.xml": page_xml,
    }
    endings = [ending for ending, given in asked.items() if given]
    if tables_only and (endings or coco):
        raise typer.BadParameter("--tables-only writes nothing else: use --tables")
    if only is not None and not (redact and read):
        raise typer.BadParameter("--only needs both --redact and --read")
    if level == "words" and only is None:
        raise typer.BadParameter("--level needs --only")
    if (color is not None or grow) and not redact:
        raise typer.BadParameter("--color and --grow need --redact")
    if quick and (ink or removal or page_xml or redact == "inpaint" or level == "words"):
        needing = "--ink, --removal-mask, --page-xml, --redact inpaint and --level words"
        raise typer.BadParameter(f"{needing} need the ink, and {WHY_NO_INK}")
    keep = [] if tables_only or quick else ["mask", *["ink"] * ink]
    if not tables_only:
        endings = [*["mask.png"] * (not quick), *endings, *[TEXT] * bool(read)]
    tally = Tally(_complain, counts_matches=only is not None)
    with contextlib.ExitStack() as stack:
        with _failing(2, Error, OSError, ValueError):
            redaction = Redaction(redact, color, grow, only, level) if redact else None
            wanted = Wanted(not tables_only, endings, tables or tables_only, coco, redaction, retry)
            settings = Settings(
                _method(method, parameter or []),
                mode,
                backend,
                dpi=dpi,
                max_pixels=max_pixels,
                max_side=max_side,
                keep=keep,
                order=order,
                read=read,
                quick=quick,
                lines=lines,
            )
            sampling = Sampling(column, key, every, max_pixels, originals=overlay or bool(redact))
            plan = Plan(
                paths, out, {"version": gputext.__version__, **settings.describe()}, sampling
            )
            stack.callback(plan.close)
            if redact == "inpaint":
                require("cv2", "redact")
            client = None
            if scheduler:
                client = stack.enter_context(require("distributed", "dask").Client(scheduler))
            else:
                backends.choose(backend)
            run = Run(plan, settings, wanted, tally, stack)
        if not overwrite:
            with _failing(2, Error), _failing(1, OSError):
                run.refuse_losses()
        stack.callback(typer.echo, tally)
        with _failing(1, Error, OSError):
            run.complete(workers, client, progress)
    raise typer.Exit(1 if tally.causes else 0)


@app.command()
def pdf(
    source: Annotated[str, Argument(metavar="IN", help="A PDF or an image.")],
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="The PDF to write.")],
    read: Engine = "rapidocr",
    overwrite: Overwrite = False,
    workers: Workers = None,
    progress: Progress = None,
) -> None:
    """Write the same pages with a hidden layer of text, so that they can be searched."""
    with _failing(2, Error):
        _check_output(out, [".pdf"], source, overwrite)
        require("ocrmypdf", "ocrmypdf")
        engine_of(read)
    from gputext.pdf.writing import write_searchable

    with _failing(1, Error, OSError):
        shown = sys.stderr.isatty() if progress is None else progress
        done, skipped = write_searchable(source, out, read, workers or cores(), shown)
    typer.echo(f"{done} pages read, {skipped} left as they already have text")


@app.command()
def subtitles(
    video: Annotated[str, Argument(metavar="VIDEO", help="One file or URL.")],
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="The .srt or .vtt to write.")],
    read: Engine = "rapidocr",
    region: Annotated[Box | None, Option(metavar="X0 Y0 X1 Y1", help="Where to look.")] = None,
    overwrite: Overwrite = False,
    method: Method = "contrast",
    parameter: Parameters = None,
    backend: Backend = "auto",
) -> None:
    """Write a video's burned-in subtitles as SRT or WebVTT."""
    with _failing(2, Error):
        _check_output(out, captions.FORMATS, video, overwrite)
        chosen = _method(method, parameter or [])
        cues = gputext.subtitles(video, read, region=region, method=chosen, backend=backend)
    with _failing(1, Error, OSError):
        written, unread = captions.write_cues(cues, out)
    typer.echo(f"{written} subtitles written, {unread} left out as they could not be read")


@app.command()
def explain(
    image: Annotated[str, Argument(metavar="IMAGE", help="One file.")],
    out: Annotated[str, Option("--out", "-o", metavar="FILE.png", help="The picture to write.")],
    at: Annotated[
        tuple[int, int] | None, Option(metavar="X Y", help="Also say what became of this pixel.")
    ] = None,
    box: Annotated[Box | None, Option(metavar="X0 Y0 X1 Y1", help="Show only this part.")] = None,
    plane: Annotated[int | None, Option(help="Show only this plane.")] = None,
    page: Annotated[int | None, Option(min=1, help="The page of a TIFF or PDF.")] = None,
    method: Method = "contrast",
    parameter: Parameters = None,
    mode: Mode = "page",
    backend: Backend = "auto",
    dpi: Dpi = DPI,
    max_pixels: MaxPixels = MAX_PIXELS,
    max_side: MaxSide = None,
) -> None:
    """Draw the stages of one image, and what each of them dropped."""
    with _failing(2, Error), _failing(1, ImageError, OSError):
        _check_output(out, [".png"], image, overwrite=True)
        if pictures.state_of(out) == "foreign":
            raise OutputError(IN_THE_WAY.format(out))
        require("matplotlib", "plot")
        result = gputext.detect(
            image,
            method=_method(method, parameter or []),
            mode=mode,
            backend=backend,
            explain=True,
            page=page,
            dpi=dpi,
            max_pixels=max_pixels,
            max_side=max_side,
        )
        if at:
            typer.echo(result.why(*at))
        figure = gputext.plot.stages(result, image, box=box, plane=plane)
        with replacing(out) as file:
            figure.savefig(file, format="png", metadata={"Software": "gputext"})


@app.command()
def fit(
    data: Annotated[str, Argument(metavar="DATA", help="A labelled folder, or a COCO file.")],
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="The model to write.")],
    level: Annotated[Literal["lines", "words"] | None, Option(help="What the labels are.")] = None,
    seed: Annotated[int, Option(min=0, help="Decides which images are held out.")] = 0,
) -> None:
    """Adapt the default method to labelled images. Use the file with --set model=FILE."""
    with _failing(2, Error), _failing(1, LabelError, ImageError, OSError):
        if os.path.lexists(out) and not _is_model(out):
            raise OutputError(IN_THE_WAY.format(out))
        fitted = gputext.fit(data, level=level, seed=seed)
        fitted.save(out)
    typer.echo(fitted)


@app.command("compile")
def compile_all(backend: Backend = "auto") -> None:
    """Compile now, so that no later run waits."""
    with _failing(1, Error):
        warm_up(backend)


@app.command()
def info() -> None:
    """Show the versions, the backend, and why it was chosen."""
    typer.echo(f"gputext {gputext.__version__}\npython {platform.python_version()}")
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    for wanted in _PACKAGES:  # CuPy and cuCIM have a package for each CUDA
        held = [f"{name} {v}" for name, v in installed.items() if name.split("-cu")[0] == wanted]
        typer.echo(", ".join(held) or f"{wanted} is not installed")
    with _failing(1, Error):
        typer.echo(f"backend: {gputext.backend_info()}")


def main() -> None:
    """Run the command, with wrong usage told in one line."""
    keep_freed_memory()
    try:
        sys.exit(app(prog_name="gputext", standalone_mode=False))
    except typer.TyperException as error:
        message = scrubbed(error.format_message())
        typer.echo(f"{'gputext: ' * bool(sys.argv[1:])}{message}", err=True)
        sys.exit(error.exit_code)


def _method(name: str, assignments: list[str]) -> Any:
    method: Any = METHODS[name]
    changes = {}
    for assignment in assignments:
        field, _, value = assignment.partition("=")
        check_choice("the NAME of --set", field, [each.name for each in dataclasses.fields(method)])
        try:
            changes[field] = value if field == "model" else json.loads(value.lower())
        except ValueError:
            raise OptionError(f"--set {field} takes a number, not {value!r}") from None
    try:
        return dataclasses.replace(method, **changes)
    except TypeError as error:
        raise OptionError(str(error)) from None


def _is_model(path: str) -> bool:
    with contextlib.suppress(Error, OSError):
        return bool(gputext.Contrast(model=path).model)
    return False


def _check_output(out: str, endings: Collection[str], source: str, overwrite: bool) -> None:
    if not out.lower().endswith(tuple(endings)) or os.path.isdir(out):
        raise OptionError(f"-o must name a {' or '.join(endings)} file, not {out}")
    if same_file(out, source):
        raise OutputError(f"{out} is the input: choose another -o")
    if os.path.lexists(out) and not overwrite:
        raise OutputError(f"{out} exists: choose another -o, or add --overwrite")


@contextlib.contextmanager
def _failing(status: int, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        if isinstance(error, OSError) and error.filename:
            _complain(f"{error.filename}: {error.strerror}")
        else:
            _complain(str(error))
        raise typer.Exit(status) from None


def _complain(message: str) -> None:
    """One line, above the progress bar, whatever characters a file's name holds."""
    line = "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in scrubbed(message))
    tqdm.write(f"gputext: {line}", sys.stderr, nolock=True)
