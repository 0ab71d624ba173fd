"""Each word's text, and the removal of just the words that a match touches."""

import os
import pickle
import threading
from dataclasses import replace

import by_hand
import numpy as np
import pytest
from commands import counts, run
from PIL import Image, ImageDraw, ImageFont
from test_formats import page_of
from test_ocr import LINES, each_engine, saying, slip

import gputext
from gputext import detect, detect_many, redact
from gputext.errors import NotKept, OptionError
from gputext.formats.records import write_json
from gputext.ocr import engines, rapid
from gputext.ocr.readings import Crop, Reading
from gputext.ocr.words import share_out

WORDS = " ".join(LINES).split()


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def turned(degrees):
    return slip().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=(20, 50, 110))


def with_words(text, words, glyphs=None, confidences=None, **shape):
    """One line that is built by hand, with the texts that an engine gave it."""
    glyphs = glyphs or [len(word) for word in words]
    result = by_hand.built(by_hand.line(200, 150, words=glyphs, **shape))
    sure = np.float32(confidences or [bool(word) for word in words])
    result._found.lines = replace(result.lines, text=[text], confidence=np.float32([1]))
    result._found.words = replace(result.words, text=words, confidence=sure)
    return result


@each_engine
@pytest.mark.parametrize("turn", [0, 20, 90])
def test_each_word_has_its_text(engine, turn):
    words = detect(turned(turn), read=engine).words
    assert words.text == WORDS
    assert 0.7 < words.confidence.min() <= words.confidence.max() <= 1


def test_the_words_of_a_very_long_line_have_their_text():
    written, font = ["harbour", "tickets", "morning"] * 14, ImageFont.load_default(20)
    image = Image.new("L", (int(font.getlength("  ".join(written))) + 20, 40), "white")
    ImageDraw.Draw(image).text((10, 8), "  ".join(written), "black", font)
    result = detect(image, read="rapidocr", lines=[[6, 6, image.width - 6, 36]])
    assert result.words.text == written


@pytest.mark.parametrize(
    ("text", "glyphs", "words", "is_sure"),
    [
        ("office of staff", [4, 2, 4], ["office", "of", "staff"], True),
        ("Card 4532 ok", [4, 1, 3, 2], ["Card", "4", "532", "ok"], True),
        ("a 1 23", [2, 1, 1], ["a 1", "2", "3"], True),
        ("春眠不觉晓", [2, 3], ["春眠", "不觉晓"], True),
        ("4532 7788", [4, 4, 4, 4], None, False),
        ("", [3, 3], ["", ""], False),
    ],
)
def test_a_functions_text_is_shared_out_by_the_glyphs(text, glyphs, words, is_sure):
    table = np.column_stack([np.zeros((len(glyphs), 2)), glyphs])
    texts, confidences = zip(*share_out(Reading(text, 0.75), table), strict=True)
    assert "".join(texts).replace(" ", "") == text.replace(" ", "")
    assert words in (None, list(texts))
    assert set(confidences) == {0.75 * is_sure}


def test_words_that_are_read_from_the_right_get_their_own_characters():
    row = [["אבג", "100", "30", "90"], ["12", "60", "20", "80"], ["דה", "10", "20", "70"]]
    words = np.array([[120, 130, 1], [100, 118, 2], [60, 80, 2], [10, 30, 2]])
    shared = share_out(engines._tesseract_reading("אבג 12 דה", row), words)
    assert shared == [("א", 0.9), ("בג", 0.9), ("12", 0.8), ("דה", 0.7)]


def test_the_words_text_is_carried_everywhere():
    slip().save("a.png")
    result = detect("a.png", read=saying(LINES), keep=())
    assert result.words.text == WORDS
    assert result.select([1]).words.text == LINES[1].split()
    assert pickle.loads(pickle.dumps(result)).words.text == WORDS
    for part in result, result.matching("Maria|9012", level="words"):
        write_json(part, "a.json")
        assert gputext.read_json("a.json") == part
    in_xml = page_of(result, "a.xml").findall(".//{*}Word/{*}TextEquiv")
    assert [(each[0].text, each.get("conf")) for each in in_xml] == [(w, "0.875") for w in WORDS]
    boxes = gputext.to_dataframes([result]).boxes.query("level == 'word'")
    assert (boxes.text.tolist(), set(boxes.confidence)) == (WORDS, {0.875})


@pytest.mark.parametrize("how", ["fill", "blur", "inpaint"])
@pytest.mark.parametrize("shape", [{}, {"angle": 30}, {"angle": 180}, {"bend": 70}])
def test_only_the_words_that_match_go(how, shape):
    result = with_words("no 45 32 to 7", ["no", "45", "32", "to", "7"], **shape)
    chosen = result.matching("5 3|7", level="words")
    assert (chosen.words.text, chosen.lines.text) == (["45", "32", "7"], ["45 32", "7"])
    clean, others = redact(result.ink(), chosen, how), result.mask & ~chosen.mask
    assert clean[chosen.mask].min() > 128
    assert others.any()
    assert (clean[others] == result.ink()[others]).all()


@pytest.mark.parametrize(
    ("text", "words", "glyphs", "confidences", "taken"),
    [
        ("ab 12 cd", ["ab", "12", "cd"], [3, 2, 3], None, ["12"]),
        ("ab 12 cd", ["ab", "", "12", "cd"], [2, 1, 1, 2], None, ["", "12"]),
        ("ab 12 cd ef", ["ab", "12", "cd", "ef"], None, [1, 1, 0.3, 0.3], ["12", "cd", "ef"]),
        ("ab12 cd", ["ab", "12", "cd"], [3, 2, 2], None, ["ab", "12"]),
        ("ab 12 cd", ["ab", "12", "cd"], [2, 1, 3], None, ["12", "cd"]),
        ("ab 12 cd", ["cd", "12", "ab"], None, None, ["cd", "12", "ab"]),
    ],
)
def test_a_word_that_may_hold_a_part_of_a_match_goes_too(text, words, glyphs, confidences, taken):
    result = with_words(text, words, glyphs, confidences)
    assert result.matching("12", level="words").words.text == taken


def test_a_mark_that_was_read_but_not_cut_goes_with_its_word():
    result = with_words("ab 12 cd", ["ab", "12", "cd"])
    image, (_, top, right, _) = result.ink(), result.words.xyxy[1]
    image[top : top + 9, right + 7 : right + 10] = 0
    assert redact(image, result.matching("12", level="words"))[:, right : right + 12].min() == 255


def test_a_line_without_words_or_their_text_goes_whole():
    result = with_words("ab 12", ["ab", "12"])
    result._found.words = replace(result.words, text=None, confidence=None)
    assert result.matching("12", level="words") == result
    blank = np.pad(np.uint8([[250]]), ((20, 19), (60, 59)), constant_values=255)
    result = detect(blank, lines=[[4, 4, 116, 36]], read=saying(["12"]))
    assert (len(result.words), result.matching("12", level="words").lines.text) == (0, ["12"])


def test_words_are_matched_on_the_device(cupy):
    result = by_hand.built(by_hand.line(200, 150, words=[2, 2]), xp=cupy)
    sure = cupy.ones(2, np.float32)
    result._found.lines = replace(result.lines, text=["ab 12"], confidence=sure[:1])
    result._found.words = replace(result.words, text=["ab", "12"], confidence=sure)
    on_host = result.to_numpy().matching("12", level="words")
    assert result.matching("12", level="words") == on_host
    assert result.within(result.lines) == result


def test_a_wrong_level_is_named():
    with pytest.raises(OptionError, match="level must be"):
        with_words("ab", ["ab"]).matching("a", level="chars")
    with pytest.raises(NotKept, match="no words"):
        detect(slip(), quick=True, read=saying(LINES)).matching("a", level="words")


def test_the_command_redacts_words_and_is_done_again_when_its_options_change():
    slip().save("a.png")
    command = r"detect a.png -o out --read rapidocr --redact fill --only \d{4}"

    def red_after(options):
        assert counts(run(command + options)) == [1, 0, 0]
        assert counts(run(command + options)) == [0, 1, 0]
        return (np.asarray(Image.open("out/a.png.redacted.png")) == (255, 0, 0)).all(axis=2).sum()

    assert red_after(" --level words") == 0
    assert detect("out/a.png.redacted.png", read="rapidocr").lines.text[1] == "Card"
    bars = " --level words --color red", " --level words --color red --grow 3", " --color red"
    tight, wide, whole = map(red_after, bars)
    assert 0 < tight < min(wide, whole)


@pytest.mark.parametrize(
    "options",
    [
        "--color red",
        "--grow 2",
        "--redact blur --color red",
        "--redact fill --color reddish",
        "--redact fill --read rapidocr --level words",
        "--redact fill --read rapidocr --level words --only a --quick",
    ],
)
def test_options_that_cannot_work_are_refused(options):
    slip().save("a.png")
    run(f"detect a.png -o out {options}", 2)
    assert not os.path.exists("out")


def test_a_line_is_squeezed_unless_it_is_short_or_comes_out_unsure():
    def shapes(glyphs, confidence):
        seen = []

        def network(batch):
            seen.append(batch.shape[2:])
            return np.tile([1 - confidence, confidence], (1, batch.shape[3] // 8, 1))

        crop = Crop(np.zeros((48, 400), np.uint8), np.array([[8, 392, glyphs]]))
        assert rapid.read_squeezed(rapid.Recogniser(network, ["", "a"]), crop).text == "a"
        return seen

    assert shapes(22, 0.99) == [(32, 300)]
    assert shapes(22, 0.9) == [(32, 300), (48, 400)]
    assert shapes(5, 0.99) == [(48, 400)]


def test_one_page_is_read_on_several_threads(monkeypatch):
    meeting = threading.Barrier(3, timeout=20)
    monkeypatch.setattr(rapid, "read_squeezed", lambda *_: (meeting.wait(), Reading("a", 1))[1])
    monkeypatch.setattr(gputext.detection.api, "cores", lambda: 3)
    assert detect(slip(), read="rapidocr").lines.text == ["a"] * 3
    assert next(detect_many([slip()], read="rapidocr", workers=3)).lines.text == ["a"] * 3


def test_a_rapidocr_of_the_users_own_reads():
    model = str(rapid._model("rec"))  # first, since it turns off ONNX Runtime's telemetry
    from rapidocr import RapidOCR

    own = RapidOCR(params={"Rec.model_path": model, "Global.log_level": "error"})
    assert detect(slip(), read=own).words.text == WORDS
    signs = own.text_rec.postprocess_op.character
    signs[signs.index("M")] = "\N{CYRILLIC CAPITAL LETTER EM}"
    assert (
        next(detect_many([slip()], read=own)).words.text[2] == "\N{CYRILLIC CAPITAL LETTER EM}aria"
    )
    with pytest.raises(OptionError, match="cannot be sent"):
        detect_many([slip()], read=own, client=object())
