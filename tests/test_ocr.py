"""Reading the lines: the engines, and the text's way into results and files."""

import json
import logging
import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import by_hand
import numpy as np
import pytest
from commands import check_tables, counts, run, table, tree
from PIL import Image, ImageDraw, ImageFont
from test_formats import page_of

import gputext
from gputext import detect, detect_many
from gputext.errors import MissingExtra, NotKept, OptionError, ReadError
from gputext.formats.records import write_json
from gputext.ocr import engines, rapid
from gputext.ocr.lines import read_crops
from gputext.ocr.readings import Crop, Reading

LINES = ["Paid by Maria Keller", "Card 4532 7788 9012 3456", "Thank you and goodbye"]
TEXT = "{}\n{}\n\n{}".format(*LINES)
AWKWARD = ['=1+1 <b a="c">&amp;', "שלם \x07\ud800\ntwo", ""]

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="it is not installed")
each_engine = pytest.mark.parametrize(
    "engine", ["rapidocr", pytest.param("tesseract", marks=needs_tesseract)]
)


def slip(lines=LINES, font=None):
    image = Image.new("RGB", (420, 240), (20, 50, 110))
    for y, line in zip((20, 56, 180), lines, strict=True):
        ImageDraw.Draw(image).text((20, y), line, "yellow", font or ImageFont.load_default(26))
    return image


def saying(texts, confidence=0.875):
    return lambda crops: [(text, confidence) for text in texts]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("in")
    slip().save("in/a.png")


@each_engine
@pytest.mark.parametrize("turn", [0, 20, 90])
def test_an_engine_reads_the_page(engine, turn, caplog):
    page = slip().rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor=(20, 50, 110))
    result = detect(page, read=engine, keep=())
    assert (result.text, result.lines.text, result.kept) == (TEXT, LINES, ())
    assert result.lines.confidence.min() > 0.8
    assert "confidence" not in caplog.text


@each_engine
def test_each_image_of_a_stream_gets_its_own_text(engine):
    pages = [slip(), Image.new("L", (40, 40)), b"", slip(LINES[::-1])] * 3
    results = detect_many(pages, read=engine, workers=1)
    texts = [None if result.error else result.lines.text for result in results]
    assert texts == [LINES, [], None, LINES[::-1]] * 3


def test_an_image_on_the_device_is_read(cupy):
    page = np.asarray(slip())[10:96, :350]
    result = detect(cupy.asarray(page), backend="cupy", read="rapidocr")
    assert result.lines[result.lines.confidence > 0.5].text == LINES[:2]
    assert result.matching("Card").to_numpy().text == LINES[1]


def test_a_column_is_read_from_the_top():
    image = Image.new("L", (120, 380), "white")
    font = ImageFont.truetype("NotoSansCJK-Regular.ttc", 40)
    for row, character in enumerate(written := "春眠不觉晓处闻鸟"):
        ImageDraw.Draw(image).text((40, 10 + 43 * row), character, "black", font)
    assert detect(image, read="rapidocr").text == written


@needs_tesseract
def test_a_very_long_line_is_cut_at_spaces():
    written, font = " ".join(["harbour", "tickets", "morning"] * 14), ImageFont.load_default(20)
    image = Image.new("L", (int(font.getlength(written)) + 12, 28), "white")
    ImageDraw.Draw(image).text((6, 2), written, "black", font)
    crops = [Crop(np.asarray(image))]
    assert read_crops(crops, engines.engine_of("tesseract"))[0][0] == written
    lengths = engines.Function(lambda pieces: [(str(each.shape[1]), 1) for each in pieces])
    assert len(read_crops(crops, lengths)[0][0].split()) > 1


@each_engine
def test_a_blank_crop_has_no_text_and_shifts_no_other(engine):
    crops = [np.full((30, 90), 255, np.uint8), 255 - np.asarray(slip().convert("L"))[16:54]] * 2
    readings = read_crops([*map(Crop, crops)], engines.engine_of(engine))
    assert [reading.text for reading in readings] == ["", LINES[0]] * 2
    assert readings[0][1] == 0


@each_engine
def test_a_script_that_the_engine_lacks_is_noticed(engine, caplog):
    korean = ["오늘은 날씨가 좋습니다", "내일은 비가 옵니다", "정말 감사합니다"]
    slip(korean, ImageFont.truetype("NotoSansCJK-Regular.ttc", 26)).save("in/a.png")
    said = "3 of 3 lines were read with low confidence"
    with caplog.at_level(logging.WARNING):
        assert len(detect("in/a.png", read=engine).lines) == 3
        list(detect_many("in", read=engine))
    assert caplog.text.count(said) == 2
    assert said in run(f"detect in -o out --read {engine}").out


def test_a_reading_that_falls_short_of_the_glyphs_is_doubted():
    written = ["Cộng hòa xã hội chủ nghĩa", "Hôm nay trời rất đẹp", "Grüße aus Köln: “50%”"]
    lines = detect(slip(written, ImageFont.truetype("DejaVuSans.ttf", 26)), read="rapidocr").lines
    assert [len(text) < len(own) - 1 for text, own in zip(lines.text, written, strict=True)] == [
        True,
        True,
        False,
    ]
    assert (lines.confidence < engines.RapidOCR.low).tolist() == [True, True, False]


@needs_tesseract
def test_tesseract_is_started_once_for_all_lines(monkeypatch):
    started, start = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda a, **o: started.append(a[1]) or start(a, **o))
    detect(slip(), read="tesseract:eng+osd")
    assert started == ["--list-langs", "stdin"]


def test_rapidocr_is_loaded_once_and_without_the_network(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    rapid.shipped_recogniser.cache_clear()
    assert [each.text for each in detect_many([slip()] * 3, read="rapidocr")] == [TEXT] * 3
    assert rapid.shipped_recogniser.cache_info().misses == 1
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_what_is_missing_is_one_error_before_any_work(monkeypatch):
    if shutil.which("tesseract"):
        with pytest.raises(ReadError, match="no language 'klingon'"):
            detect_many("in", read="tesseract:eng+klingon")
    with pytest.raises(OptionError, match="read must be"):
        detect_many("in", read=True)
    rapid.shipped_recogniser.cache_clear()
    monkeypatch.setitem(sys.modules, "rapidocr", None)
    with pytest.raises(MissingExtra, match=r"gputext\[read\]"):
        detect_many("in", read="rapidocr")
    monkeypatch.setenv("PATH", "")
    assert "needs the program tesseract" in run("detect in -o out --read tesseract", 2).err
    assert not os.path.exists("out")


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("as_pairs", [True, False])
def test_a_function_gets_colour_crops_and_answers_in_either_form(count, as_pairs):
    def read(crops):
        assert {(crop.dtype.name, *crop[0, 0].tolist()) for crop in crops} == {
            ("uint8", 20, 50, 110)
        }
        texts, confidences = [None, "b", "c"][:count], np.float32([0.5, 0.75, 1][:count])
        return zip(texts, confidences, strict=True) if as_pairs else (texts, confidences)

    result = detect(slip(LINES[:count] + [""] * (3 - count)), read=read)
    assert result.lines.text == ["", "b", "c"][:count]
    assert result.lines.confidence.tolist() == [0, 0.75, 1][:count]
    assert result.text == "b\n\nc"[: 3 * count - 5]


@pytest.mark.parametrize(
    "answer", [None, [], ["a1"] * 3, [("a", 1)] * 4, [("a", 93)] * 3, [(7, 1)] * 3]
)
def test_a_wrong_answer_is_an_error(answer):
    (result,) = detect_many("in", read=lambda crops: answer)
    assert isinstance(result.error, ReadError)
    assert "a.png: read must give" in str(result.error)


def test_a_function_has_one_caller_at_a_time():
    callers = []

    def read(crops):
        callers.append(None)
        time.sleep(0.05)
        count = len(callers)
        callers.pop()
        return [(str(count), 1)] * len(crops)

    results = detect_many([slip()] * 6, read=read, workers=3)
    assert {text for result in results for text in result.lines.text} == {"1"}


def test_the_text_follows_its_lines():
    result = detect(slip(), read=saying(LINES), max_side=400)
    assert result.select([2, 0]).text == f"{LINES[0]}\n\n{LINES[2]}"
    assert result.matching(r"\d{4} \d{4}") == result.select([1])
    assert (result.matching("nobody").text, result.lines[-1].text) == ("", LINES[2:])
    assert pickle.loads(pickle.dumps(result)) == result
    assert result != detect(slip(), read=saying(LINES[::-1]), max_side=400)
    with pytest.raises(OptionError, match="no regular expression"):
        result.matching("(")


CARD = r"(\d[\s-]*){13,19}"


@pytest.mark.parametrize(
    ("texts", "pattern", "rows"),
    [
        (["Card 4111 2222", "3333 4444 paid", "on Monday"], CARD, [0, 1]),
        (["123456789 4111", "2222 3333", "4444"], CARD, [0, 1, 2]),
        (["Paid by Maria", "", "Keller"], "Maria Keller", [0, 1, 2]),
        (["Name", "Maria", "Keller"], r"(?<=Name) \w+ ", [1]),
        (["Subtotal", "Total", "Total due"], "^Total$", [1]),
        (["Date: today", "Name: Maria", "Town: Ulm"], "Name:.*", [1]),
        (["Date: today", "Maria Keller", "Town: Ulm"], ".*Keller", [1]),
        (["Paid by Maria", "Keller today", "in Ulm"], "Maria Keller.*", [0, 1]),
        (["Name:", "Maria Keller", "Town: Ulm"], r"Name:\s.*", [0, 1]),
        (["4111 2222 3333 4", "444", "paid"], r"(\d[ -]?){13,19}", [0, 1]),
        (["4111", "2222", "3333", "4444"], CARD, []),  # the last is in another block
    ],
)
def test_a_match_runs_over_the_lines_of_a_block(texts, pattern, rows):
    lines = [by_hand.line(200, 30 * row + 20) for row in range(len(texts))]
    result = by_hand.built(*lines, blocks=[0, 0, 0, 1][: len(texts)], shape=(130, 270))
    result._found.lines = replace(result.lines, text=texts)
    assert result.matching(pattern).lines.text == [texts[row] for row in rows]


def test_only_removes_a_number_in_cells_and_counts_its_matches():
    cells = ["Paid by card", "4111   2222   3333   4444", "Thank you"]
    slip(cells, ImageFont.truetype("DejaVuSansMono.ttf", 24)).save("in/a.png")
    command = "detect in -o out --order rows --read rapidocr --redact fill --only"
    assert "no match of --only: nothing was removed" in run(f"{command} Keller").out
    for _ in range(2):
        assert "\n1 match of --only removed" in run(f"{command} {CARD}").out
    assert detect("out/a.png.redacted.png", read="rapidocr").lines.text == cells[::2]


def test_a_result_that_was_not_read_says_so():
    result = detect(slip())
    assert result.lines.text is result.lines.confidence is None
    with pytest.raises(NotKept, match="read="):
        result.matching("a")


def test_any_characters_stay_text_in_every_format():
    result = detect("in/a.png", read=saying(AWKWARD), keep=())
    assert result.text == f"{AWKWARD[0]}\nשלם \x07\ud800 two"
    write_json(result, "a.json")
    assert gputext.read_json("a.json") == result
    in_xml = page_of(result, "a.xml").findall(".//{*}TextLine/{*}TextEquiv")
    assert [each[0].text for each in in_xml] == [AWKWARD[0], "שלם \\x07\\ud800\ntwo", None]
    assert [each.get("conf") for each in in_xml] == ["0.875", "0.875", "0.000"]
    boxes, images = gputext.to_dataframes([result, detect("in/a.png")])
    boxes = boxes[boxes.level == "line"]
    assert boxes.text.dropna().tolist() == [AWKWARD[0], "שלם \x07\\ud800\ntwo", ""]
    assert boxes.confidence.dropna().tolist() == [0.875, 0.875, 0]
    assert images.text.isna().tolist() == [False, True]


def test_the_command_writes_the_text_and_resumes():
    command, written = "detect in -o out --tables --read rapidocr", Path("out/a.png.txt")
    run("detect in -o out --tables")
    assert "0 of 3 lines were read with low confidence" in run(command).out
    assert written.read_text() == f"{TEXT}\n"
    assert table().text.tolist() == [TEXT]
    check_tables("in", read="rapidocr")
    assert counts(run(command)) == [0, 1, 0]
    written.unlink()
    assert counts(run(command)) == [1, 0, 0]
    assert written.exists()


ALL = "--read rapidocr --redact fill --page-xml --tables"


def test_a_run_that_asks_for_less_keeps_all_that_is_still_true():
    run(f"detect in -o out {ALL}")
    before = tree()
    assert counts(run("detect in -o out --coco")) == [0, 1, 0]
    assert counts(run("detect in -o out --tables-only")) == [0, 1, 0]
    assert counts(run("detect in -o out --ink")) == [1, 0, 0]
    assert before.items() <= tree().items()
    os.remove("out/a.png.page.xml")
    run("detect in -o out --page-xml")
    assert LINES[0] in Path("out/a.png.page.xml").read_text()


def test_reading_later_or_with_another_engine_keeps_the_pictures(monkeypatch):
    run("detect in -o out --redact fill --page-xml --tables")
    pictures = {name: time for name, time in tree().items() if name.endswith(".png")}
    monkeypatch.setattr(engines.Tesseract, "check", lambda _: None)
    monkeypatch.setattr(engines.Tesseract, "read", lambda *_: [Reading("Other", 1)] * 3)
    for engine, said in ("rapidocr", LINES[0]), ("tesseract", "Other"):
        assert counts(run(f"detect in -o out --read {engine}")) == [1, 0, 0]
        assert pictures.items() <= tree().items()
        assert all(said in Path(f"out/a.png.{end}").read_text() for end in ("txt", "page.xml"))
        assert [said in text for text in table().text] == [True]


@pytest.mark.parametrize(
    ("first", "second", "lost"),
    [
        (ALL, "--redact fill --page-xml", "a.png.txt"),
        (ALL, "--read rapidocr --page-xml", "a.png.redacted.png"),
        ("--quick", "--tables-only", "a.png.json"),
        ("--read rapidocr --tables-only", "--tables-only", "the text of in/a.png"),
    ],
)
def test_other_settings_delete_nothing_unasked(first, second, lost):
    run(f"detect in -o out {first}")
    before, command = tree(), f"detect in -o out --order rows {second}"
    assert re.search(f"{lost} .* --overwrite", run(command, 2).err)
    assert tree() == before
    assert counts(run(f"{command} --overwrite")) == [1, 0, 0]
    assert lost not in tree()


def test_the_text_of_0_3_0_is_ours_however_it_joined_the_lines():
    run("detect in -o out --read rapidocr")
    record = json.loads(Path("out/a.png.json").read_text())
    record["input"]["stamp"], record["text"] = "5b0c6f1e2a9d47c3b8e1", " / ".join(LINES)
    Path("out/a.png.json").write_text(json.dumps(record))
    Path("out/a.png.txt").write_text(f"{record['text']}\n")
    assert "a.png.txt" in run("detect in -o out", 2).err
    assert counts(run("detect in -o out --read rapidocr")) == [1, 0, 0]
    assert Path("out/a.png.txt").read_text() == f"{TEXT}\n"


def test_a_text_file_that_is_not_ours_is_kept():
    run(command := "detect in -o out --read rapidocr")
    (corrected := Path("out/a.png.txt")).write_text("Corrected")
    assert "in the way" in run(command, 1).err
    run("detect in -o out")
    assert corrected.read_text() == "Corrected"


def test_only_redacts_what_matches_and_is_done_again_when_it_changes():
    def left(only):
        run(f"detect in -o out --read rapidocr --redact fill{only}")
        return detect("out/a.png.redacted.png", read="rapidocr").lines.text

    assert left(r" --only \d{4}") == LINES[::2]
    assert left(" --only Keller") == LINES[1:]
    assert counts(run("detect in -o out --read rapidocr --redact fill --only Keller")) == [0, 1, 0]
    assert b"Keller" not in Path("out/a.png.redacted.png").read_bytes()
    assert left("") == []


@pytest.mark.parametrize(
    "options", ["--redact fill", "--read rapidocr", "--redact fill --read rapidocr"]
)
def test_only_is_refused_alone_or_malformed(options):
    run(f"detect in -o out {options} --only (", 2)
    assert not os.path.exists("out")
