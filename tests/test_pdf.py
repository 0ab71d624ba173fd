"""Searchable PDF: the pages look the same, and PDFium finds each word where it shows."""

import io
import os
import subprocess
import sys
from pathlib import Path

import img2pdf
import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from commands import run
from PIL import Image, ImageDraw, ImageFont

from bench.pdf_pages import layer_of

ROWS = [
    "The ferry leaves the harbour at seven",
    "and will reach the little island by noon.",
    "Tickets for children cost 4.50 each way.",
]
WORDS = " ".join(ROWS).split()
DAMAGED = Path(__file__).parent / "fixtures" / "awkward" / "damaged-scan.pdf"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))


def scan(turn=0, rows=ROWS, font="DejaVuSans.ttf"):
    """A PNG of 144 dpi, and in points the middle of each character but for spaces."""
    image, font, middles = Image.new("L", (640, 190), 255), ImageFont.truetype(font, 28), []
    for y, row in zip((50, 95, 140), rows, strict=False):
        ImageDraw.Draw(image).text((30, y), row, 0, font, "lm")
        for at in (at for at, sign in enumerate(row) if sign != " "):
            _, top, _, bottom = font.getbbox(row[at], anchor="lm")
            x = 30 + (font.getlength(row[:at]) + font.getlength(row[: at + 1])) / 2
            middle = complex(x - 320, y + (top + bottom) / 2 - 95)
            middles.append(middle * np.exp(-1j * np.radians(turn)))
    image = image.rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    image.save(file := io.BytesIO(), "PNG", dpi=(144, 144))
    return file.getvalue(), (np.array(middles) + complex(*image.size) / 2) / 2


def pages(path):
    return list(pdfium.PdfDocument(Path(path).read_bytes()))


def words_of(page):
    return page.get_textpage().get_text_range().split()


def test_each_word_lies_where_it_shows_on_pages_that_look_the_same():
    chinese = ["春眠不觉晓处处闻啼鸟", "夜来风雨声花落知多少"]
    scans = [*map(scan, (0, 3, 90, -88, -30)), scan(0, chinese, "NotoSansCJK-Regular.ttc")]
    Path("a.pdf").write_bytes(img2pdf.convert([data for data, _ in scans]))
    assert run("pdf a.pdf -o b.pdf").out.startswith("6 pages read, 0 left")
    for before, after, (_, middles) in zip(pages("a.pdf"), pages("b.pdf"), scans, strict=True):
        assert np.array_equal(before.render(2).to_numpy(), after.render(2).to_numpy())
        assert abs(layer_of(after).middles - middles).max() < 5
    *latin, last = map(words_of, pages("b.pdf"))
    assert (latin, "".join(last)) == ([WORDS] * 5, "".join(chinese))


def test_an_image_needs_no_resolution_or_program_and_a_page_with_text_is_left(monkeypatch):
    monkeypatch.setenv("PATH", "")
    Image.open(io.BytesIO(scan()[0])).convert("RGBA").save("a.png", dpi=None)
    run("pdf a.png -o a.pdf")
    assert run("pdf a.pdf -o b.pdf").out.startswith("0 pages read, 1 left")
    assert words_of(pages("b.pdf")[0]) == WORDS
    assert "program tesseract" in run("pdf a.png -o c.pdf --read tesseract", 2).err


def test_ocrmypdf_takes_the_plugin_with_its_own_options():
    Path("a.pdf").write_bytes(img2pdf.convert(scan(94)[0]))
    options = "--plugin gputext.pdf --rotate-pages --deskew --sidecar b.txt a.pdf b.pdf"
    command = [sys.executable, "-m", "ocrmypdf", *options.split()]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PATH": ""})
    assert done.returncode == 0, done.stderr
    (page,) = pages("b.pdf")
    assert words_of(page) == Path("b.txt").read_text().split() == WORDS
    assert page.get_width() > page.get_height()
    assert np.ptp(layer_of(page).middles[:31].imag) < 6


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("password", "locked"),
        ("restricted", "encrypted"),
        ("cut off", "damaged"),
        ("damaged scan", "damaged"),
        ("empty", "empty"),
    ],
)
def test_a_bad_file_is_one_error_and_leaves_the_output_as_it_was(kind, said):
    sound = img2pdf.convert(scan()[0])
    if kind in ("password", "restricted"):
        lock = pikepdf.Encryption(owner="owner", user="user" * (kind == "password"))
        pikepdf.open(io.BytesIO(sound)).save("a.pdf", encryption=lock)
    else:
        data = {"cut off": sound[:3000], "damaged scan": DAMAGED.read_bytes(), "empty": b""}
        Path("a.pdf").write_bytes(data[kind])
    Path("b.pdf").write_text("mine")
    (line,) = run("pdf a.pdf -o b.pdf --overwrite", 1).err.splitlines()
    assert line.startswith("gputext: a.pdf: ")
    assert said in line
    assert (sorted(os.listdir()), Path("b.pdf").read_text()) == (["a.pdf", "b.pdf"], "mine")


def test_neither_the_input_nor_another_file_is_overwritten():
    Path("a.pdf").write_bytes(data := img2pdf.convert(scan()[0]))
    os.symlink("a.pdf", "link.pdf")
    Path("b.pdf").write_text("mine")
    assert "is the input" in run("pdf link.pdf -o a.pdf --overwrite", 2).err
    assert "--overwrite" in run("pdf a.pdf -o b.pdf", 2).err
    assert (Path("a.pdf").read_bytes(), Path("b.pdf").read_text()) == (data, "mine")
