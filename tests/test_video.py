"""Subtitles followed through a video, and videos without their text."""

import gc
import os
from fractions import Fraction
from pathlib import Path
from unittest import mock

import av
import numpy as np
import pytest
from commands import run, tree
from pictures import page
from PIL import Image, ImageDraw, ImageFont
from shards import write_video

import gputext
from gputext.redaction import Redaction
from gputext.redaction.patches import patches
from gputext.video import covers, lines, writing
from gputext.video.captions import write_cues
from gputext.video.cues import Cue
from gputext.video.frames import Frame
from gputext.video.tracks import Track

WIDTH, HEIGHT, RATE = 480, 270, 20
FONT = ImageFont.truetype("DejaVuSans.ttf", 24)
LOW, HIGH = (240, 250), (240, 30)


def scene(seed):
    coarse = np.random.default_rng(seed).integers(30, 150, (8, 24), np.uint8)
    return Image.fromarray(coarse).resize((3 * WIDTH, HEIGHT), Image.Resampling.BICUBIC)


def write(image, text, at=LOW, opacity=1):
    ImageDraw.Draw(new := image.copy()).text(
        at, text, 255, FONT, "ms", align="center", stroke_width=2, stroke_fill=0
    )
    return Image.blend(image, new, opacity)


def film(script, count, *, scenes=(), speed=2, fade=0, path="a.mp4", **options):
    """`script` has a first frame, a stop, a text and perhaps a place. Each scene has 30 frames."""
    scenes, frames = scenes or [scene(0)], {}
    for number in range(count):
        left, behind = speed * number % (2 * WIDTH), scenes[min(number // 30, len(scenes) - 1)]
        frame = behind.transform(
            (WIDTH, HEIGHT), 0, (1, 0, left, 0, 1, 0), Image.Resampling.BILINEAR
        )
        for first, stop, text, *at in script:
            if first <= number < stop:
                opacity = min((min(number - first, stop - 1 - number) + 1) / (fade + 1), 1)
                frame = write(frame, text, *at, opacity=opacity)
        frames[1000 * number // RATE] = np.asarray(frame)
    return write_video(path, frames, rate=RATE, **options)


def found(path):
    cues = gputext.subtitles(path, read="rapidocr")
    return [(round(cue.start * RATE), round(cue.end * RATE), cue.text) for cue in cues]


def frames_of(path):
    with av.open(path) as container:
        return [(each.time, each.to_ndarray(format="gray")) for each in container.decode(video=0)]


def with_sound(path, source, codec="aac", rate=48000, **options):
    """A copy of a video of 2 seconds, with a tone."""
    with av.open(source) as silent, av.open(path, "w") as container:
        video = container.add_stream_from_template(silent.streams.video[0])
        audio = container.add_stream(codec, rate, **{"layout": "mono"} | options)
        tone = av.AudioFrame.from_ndarray(np.sin(np.float32([range(96000)]) / 9), "fltp", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        container.mux([*audio.encode(tone), *audio.encode()])
        for packet in silent.demux(video=0):
            if packet.size:
                packet.stream = video
                container.mux(packet)
    return path


def sound_of(path):
    """Each packet, and its seconds from the first frame."""
    origin = frames_of(path)[0][0]
    with av.open(path) as container:
        packets = [each for each in container.demux(audio=0) if each.size]
        return [bytes(each) for each in packets], [
            each.pts * each.time_base - origin for each in packets
        ]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "script",
    [
        [(3, 22, "Is the ferry late?"), (22, 35, "It left at seven"), (41, 60, "Then we walk")],
        [(0, 21, "Room 13 is free"), (21, 39, "Room 18 is free"), (39, 55, "Room 13 is free")],
        [(5, 25, "Come here"), (28, 50, "Come here")],
    ],
)
def test_each_cue_is_found_to_the_frame(script):
    assert found(film(script, 60)) == script


def test_neighbours_that_read_the_same_are_one_cue():
    path = film([(2, 14, "Is the ferry late?"), (14, 26, "It left"), (30, 42, "Then we walk")], 44)
    cues = gputext.subtitles(path, read=lambda crops: [("same", 1)] * len(crops))
    assert [(cue.start, cue.end) for cue in cues] == [(0.1, 1.3), (1.5, 2.1)]


def test_a_cue_of_two_lines_ends_when_either_changes():
    script = [
        (4, 50, "Where is he?", (240, 215)),
        (4, 26, "At the harbour"),
        (26, 50, "Nobody knows"),
    ]
    assert found(film(script, 55)) == [
        (4, 26, "Where is he?\nAt the harbour"),
        (26, 50, "Where is he?\nNobody knows"),
    ]


@pytest.mark.parametrize("last", [16, 60])
def test_a_caption_that_grows_keeps_its_last_words(last):
    texts = ["We walk to", "We walk to the", "We walk to the old", "We walk to the old pier"]
    places = [(60 + FONT.getlength(text) / 2, 250) for text in texts]
    stops = [20, 36, 52, 52 + last]
    script = list(zip([4, *stops[:-1]], stops, texts, places, strict=True))
    assert found(film(script, stops[-1] + 4)) == [each[:3] for each in script]


def test_a_line_that_fills_its_clip_is_a_subtitle_or_is_named(monkeypatch, caplog):
    still = np.asarray(write(scene(0).crop((0, 0, WIDTH, HEIGHT)), "Then we walk"))
    write_video("a.mp4", dict.fromkeys(range(0, 8000, 1000), still), rate=1)
    assert [(cue.start, cue.end) for cue in gputext.subtitles("a.mp4")] == [(0, 8)]
    monkeypatch.setattr(lines, "_LONGEST", 5)
    assert not list(gputext.subtitles("a.mp4"))
    assert "from 0.0 to 8.0 s" in caplog.text


def test_cues_in_two_places_come_by_their_starts():
    script = [(3, 150, "Seven years later", HIGH), (10, 30, "Good morning")]
    assert found(film(script, 160)) == [each[:3] for each in script]


@pytest.mark.parametrize("speed", [0, 2])
def test_a_cue_takes_in_its_fades_and_outlasts_a_cut(speed):
    script, scenes = [(7, 51, "The tide is turning")], [scene(0), scene(1)]
    assert found(film(script, 60, scenes=scenes, speed=speed, fade=5)) == script


@pytest.mark.parametrize(("speed", "place"), [(0.15, LOW), (2, LOW), (0, (240, 120))])
def test_a_logo_and_lettering_in_the_scene_are_no_subtitles(speed, place):
    scenes = [
        scene(0),
        write(scene(1), "HARBOUR HOTEL", (place[0] + 45 * speed, place[1])),
        scene(2),
    ]
    script = [(65, 85, "Here we are"), (0, 90, "TV 24", (50, 250)), (0, 90, "Channel Nine", HIGH)]
    assert found(film(script, 90, scenes=scenes, speed=speed)) == script[:1]


def test_the_ink_is_the_text_alone_and_few_frames_are_searched(monkeypatch):
    looks, look = [], lines.LineTracker._look
    monkeypatch.setattr(lines.LineTracker, "_look", lambda *given: looks.append(look(*given)))
    (cue,) = gputext.subtitles(film([(5, 35, "Then we walk")], 40, speed=5))
    ImageDraw.Draw(drawn := Image.new("L", (WIDTH, HEIGHT))).text(
        LOW, "Then we walk", 255, FONT, "ms"
    )
    assert np.abs(np.subtract(cue.box, drawn.getbbox())).max() <= 3
    letters, ink = np.asarray(drawn.crop(cue.box)), cue.ink
    assert (ink[letters > 240] < 128).mean() > 0.95
    assert (ink[letters == 0] > 200).mean() > 0.98
    assert cue.text is None
    assert len(looks) <= 6


def test_a_turned_video_is_read_upright():
    upright = frames_of(film([(5, 25, "Then we walk")], 30))
    turned = {round(1000 * time): np.rot90(grey, -1) for time, grey in upright}
    assert found(write_video("b.mp4", turned, rotation=90, rate=RATE)) == [(5, 25, "Then we walk")]


def test_memory_is_flat(monkeypatch):
    monkeypatch.setattr(lines, "_LONGEST", 2)  # for which a logo keeps the cues waiting
    script = [(at, at + 15, f"Number {at}") for at in range(0, 300, 20)]
    held = []
    for _ in gputext.subtitles(film([*script, (0, 300, "TV 24", (50, 250))], 300)):
        held.append(sum(type(each) in (Frame, Track, lines.Line) for each in gc.get_objects()))
    assert len(held) == len(script)
    assert max(held) < 3 * RATE


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a.srt", "1\n00:00:00,250 --> 00:00:01,250\nThen we walk\n\n"),
        ("a.vtt", "WEBVTT\n\n00:00.250 --> 00:01.250\nThen we walk\n"),
    ],
)
def test_the_command_writes_subtitles_and_replaces_none_unasked(name, written):
    command = f"subtitles {film([(5, 25, 'Then we walk')], 30)} -o {name}"
    Path(name).write_text("Mine")
    assert "--overwrite" in run(command, 2).err
    assert run(f"{command} --overwrite").out.startswith("1 subtitles written")
    assert Path(name).read_text() == written


def test_text_is_no_markup_in_a_file_of_subtitles():
    cues = [Cue(0, 1, (), None, r"<b>1 < 2 & {\an8} --> C:\new"), Cue(1, 2, (), None, "")]
    assert write_cues(cues, "a.srt") == write_cues(cues, "a.vtt") == (1, 1)
    assert r"&lt;b&gt;1 &lt; 2 &amp; {\an8} --&gt; C:\new" in Path("a.vtt").read_text()
    assert "<\u2060b>1 < 2 & {\u2060\\an8} --\u2060> C:\\new" in Path("a.srt").read_text("utf-8")


def test_ffmpeg_reads_all_of_a_subtitle():
    texts = ["I <3 you>", "a < b > c", "<> <_x> </ i> </>", "<  font> x"]
    write_cues([Cue(at, at + 1, (), None, text) for at, text in enumerate(texts)], "a.srt")
    with av.open("a.srt") as file:
        events = [each.ass.decode() for packet in file.demux() for each in packet.decode()]
    assert [event.rpartition(",")[2].replace("\u2060", "") for event in events] == texts


def test_a_video_that_fails_leaves_no_file():
    whole = Path(film([(5, 25, "Then we walk")], 120, path="a.mkv")).read_bytes()
    Path("cut.mkv").write_bytes(whole[: len(whole) // 2])
    Path("junk.mp4").write_bytes(b"junk" * 99)
    for name in "cut.mkv", "junk.mp4":
        assert f"{name}: it is truncated or damaged" in run(f"subtitles {name} -o x/a.srt", 1).err
        run(f"detect {name} -o x --redact fill --every 9", 1)
    assert "No such file" in run("subtitles gone.mp4 -o x/a.srt", 1).err
    run("subtitles a.mkv -o x/a.txt", 2)
    assert os.listdir("x") == ["cut.mkv.d"]


@pytest.mark.parametrize("how", ["fill", "blur", "inpaint"])
def test_redaction_covers_every_frame_and_keeps_the_rest(how):
    bare = frames_of(film([], 30, path="bare.mp4"))
    run(f"detect {film([(3, 27, 'Then we walk')], 30, fade=4)} -o out --redact {how}")
    assert not list(Path("out").rglob("*redacted.png"))
    for (time, grey), (was, behind) in zip(frames_of("out/a.mp4.redacted.mp4"), bare, strict=True):
        assert time == was
        assert np.abs(np.diff(grey[232:250, 170:310].astype(int))).max() < 50
        assert np.abs(grey[:200].astype(int) - behind[:200]).mean() < 3


def test_a_cover_stays_as_it_is_when_the_line_is_missed_or_trembles():
    shown = np.asarray(write(scene(0).crop((0, 0, WIDTH, HEIGHT)), "Then we walk").convert("RGB"))
    results = [gputext.detect(np.roll(shown, number % 2, axis=1)) for number in range(12)]
    results[4:7] = [result.select([]) for result in results[4:7]]
    for number, result in enumerate(results):
        result.time = number / RATE
    held = covers.Covers(results, Redaction("fill"))
    first, *others = (held.applied(shown, result.time) for result in results)
    (patch,) = patches(results[0], "fill")
    assert np.ptp(first[patch.window][patch.inside]) == 0
    assert all(np.array_equal(first, other) for other in others)
    assert np.array_equal(held.applied(shown, 5), shown)


@pytest.mark.parametrize(("name", "codec"), [("b.mp4", "aac"), ("b.ts", "ac3")])
def test_redaction_keeps_the_sound(name, codec):
    run(f"detect {with_sound(name, film([], 40), codec)} -o out --redact fill")
    (copy,) = map(str, Path("out").glob("*.redacted.*"))
    (packets, times), (were, were_at) = sound_of(copy), sound_of(name)
    assert packets == were
    assert times == pytest.approx(were_at, abs=0.002)


def test_joined_clips_keep_all_their_frames_and_sound():
    clip = Path(with_sound("b.ts", film([], 40), "ac3"))
    Path("c.ts").write_bytes(2 * clip.read_bytes())
    run("detect c.ts -o out --redact fill --every 9")
    assert len(frames_of("out/c.ts.redacted.mkv")) == 80
    assert sound_of("out/c.ts.redacted.mkv")[0] == 2 * sound_of("b.ts")[0]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("b.wmv", "wmav2", {"bit_rate": 64000}),
        ("b.avi", "pcm_mulaw", {"rate": 8000}),
        ("b.avi", "pcm_alaw", {"rate": 8000}),
        ("b.avi", "adpcm_ima_wav", {"rate": 22050}),
        ("b.vob", "pcm_dvd", {"layout": "stereo", "format": "s16"}),
        ("b.m2ts", "pcm_bluray", {"layout": "5.1(side)"}),
    ],
)
def test_sound_that_the_copy_cannot_hold_is_encoded_again(name, codec, options):
    blank = dict.fromkeys(range(0, 2000, 500), np.zeros((32, 32), np.uint8))
    source = (
        write_video("a.wmv", blank, "wmv2")
        if name == "b.wmv"
        else write_video("a.ts", blank, tags={"max_b_frames": 0})
    )
    writing.rewrite(with_sound(name, source, codec, **options), "c.mkv", lambda p, _: p, "", 9999)
    with av.open("c.mkv") as copy:
        frames = list(copy.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray() for frame in frames], axis=1)
    seconds = samples.shape[1] / frames[0].sample_rate
    pitch = abs(np.fft.rfft(samples.sum(axis=0))).argmax() / seconds
    assert (frames[0].time, seconds) == pytest.approx((0, 2), abs=0.15)
    assert pitch == pytest.approx(48000 / 9 / 2 / np.pi, rel=0.01)


@pytest.mark.parametrize(
    ("ending", "codec", "sound"), [("mkv", "libx264", "ac3"), ("webm", "libvpx", "libopus")]
)
def test_matroska_files_that_were_joined_follow_on(ending, codec, sound):
    bare, titled = np.full((60, 200), 255, np.uint8), page("Margaret", (200, 60))
    with open(name := f"c.{ending}", "wb") as joined:
        for picture, length in (bare, 2000), (titled, 1000):
            frames = dict.fromkeys(range(0, length, 500), picture)
            silent = write_video(f"a.{ending}", frames, codec, rate=2)
            joined.write(Path(with_sound(f"b.{ending}", silent, sound)).read_bytes())
    run(f"detect {name} -o out --redact fill")
    times, greys = zip(*frames_of(copy := f"out/{name}.redacted.mkv"), strict=True)
    assert times == pytest.approx(np.arange(6) / 2, abs=0.02)
    assert np.min(greys) > 240
    assert max(sound_of(copy)[1]) == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (321, 181)])
def test_an_untagged_video_keeps_its_colours_in_a_form_that_players_take(width, height):
    colour = np.broadcast_to(np.uint8([120, 90, 200])[:, None, None], (3, height, width))
    writing.rewrite(write_video("a.mkv", {0: colour}, "ffv1"), "b.mp4", lambda p, _: p, "", 10**6)
    with av.open("a.mkv") as original, av.open("b.mp4") as copy:
        (before,), (after,) = (each.decode(video=0) for each in (original, copy))
    assert (after.format.name, after.colorspace) == ("yuv420p", before.colorspace)
    assert (
        np.abs(after.to_ndarray(format="yuv444p")[:, :height, :width] - colour.astype(int)).max()
        <= 3
    )


@pytest.mark.parametrize("way", ["typed", "scrolled"])
def test_a_line_that_ever_matches_is_covered_in_all_frames(way):
    number, frames = "4111 2222 3333 4444", {}
    for step in range(1, 6):
        image = Image.new("L", (300, 90), 255)
        pen = ImageDraw.Draw(image)
        pen.text((10, 5), "Good morning", 0, FONT)
        if step == 5:
            pen.text((10, 55), "Thank you", 0, FONT)
        elif way == "typed":
            pen.text((10, 55), number[: 5 * step], 0, FONT)
        else:
            pen.text((300 - 70 * step, 55), number, 0, FONT)
        frames[1000 * step] = np.asarray(image)
    command = f"detect {write_video('a.mp4', frames, rate=1)} -o out --every 9 --read rapidocr"
    for _ in range(2):
        assert "\n1 match of" in run(rf"{command} --redact fill --only (\d\s*){{16}}").out
    greys = [grey for _, grey in frames_of("out/a.mp4.redacted.mp4")]
    assert [(grey[:45].min() < 99, grey[45:].min() < 200) for grey in greys] == [
        *[(True, False)] * 4,
        (True, True),
    ]


def test_a_redacted_video_stays_while_it_is_true_and_no_longer(monkeypatch):
    os.mkdir("in")
    write_video("in/a.mp4", {0: page()})
    run("detect in/a.mp4 -o out --redact fill")
    written = tree()["a.mp4.redacted.mp4"]
    run("detect */a.mp4 -o out --every 2")
    assert [time for name, time in tree().items() if "redacted" in name] == [written]
    assert "out/in/a.mp4.redacted.mp4" in run("detect in/a.mp4 -o out --mode line", 2).err
    write_video("in/a.mp4", {0: page("Later")})
    monkeypatch.setattr("gputext.batch.run.Run._detect", mock.Mock(side_effect=KeyboardInterrupt))
    run("detect */a.mp4 -o out --redact fill", 130)
    assert not tree()


def test_a_varying_frame_rate_and_the_colours_are_kept():
    times, colour = [0, 40, 300, 310, 1500], np.uint8([120, 90, 200])[:, None, None]
    write_video("a.mp4", {time: np.broadcast_to(colour, (3, 48, 64)) for time in times})
    writing.rewrite("a.mp4", "b.mp4", lambda pixels, _: pixels, "", 10_000)
    with av.open("a.mp4") as original, av.open("b.mp4") as copy:
        before, after = (list(each.decode(video=0)) for each in (original, copy))
    assert [each.pts * each.time_base for each in after] == [Fraction(t, 1000) for t in times]
    ours, theirs = (each[0].to_ndarray(format="rgb24").astype(int) for each in (after, before))
    assert np.abs(ours - theirs).max() <= 4


def test_a_redacted_video_resumes_and_is_no_input():
    film([(0, 6, "Card 4532 7788"), (0, 6, "Good morning", HIGH)], 6)
    command, copy = "detect *.mp4 -o . --read rapidocr --redact fill", "a.mp4.redacted.mp4"

    def left():
        return {gputext.detect(grey, read="rapidocr").text for _, grey in frames_of(copy)}

    assert "1 redacted as video" in run(rf"{command} --only \d").out
    assert left() == {"Good morning"}
    assert run(rf"{command} --only \d").out.count("redacted as") == 0
    run(command)
    assert left() == {""}
    film([], 4)
    run("detect a.mp4 -o .")
    assert not os.path.exists(copy)
    mine = Path(film([], 2, path=copy)).read_bytes()
    assert "in the way" in run(command, 1).err
    assert Path(copy).read_bytes() == mine


def test_clips_of_two_sizes_are_read_and_redacted():
    large = frames_of(film([(2, 20, "Then we walk")], 20, path="a.ts"))
    write_video(
        "b.ts", {50 * at: grey[90:, 80:400] for at, (_, grey) in enumerate(large)}, rate=RATE
    )
    Path("c.ts").write_bytes(Path("a.ts").read_bytes() + Path("b.ts").read_bytes())
    assert found("c.ts") == [(2, 20, "Then we walk"), (22, 40, "Then we walk")]
    run("detect c.ts -o out --redact fill --every 9")
    assert [grey.max() < 200 for _, grey in frames_of("out/c.ts.redacted.mkv")] == [True] * 40


def test_a_region_says_where_the_subtitles_are():
    path = film([(4, 24, "Is the ferry late?"), (10, 30, "Gate two", (390, 50))], 36)
    (cue,) = gputext.subtitles(path, read="rapidocr", region=(300, 10, 480, 70))
    assert (cue.start * RATE, cue.end * RATE, cue.text) == (10, 30, "Gate two")
    assert cue.box == pytest.approx((336, 32, 444, 51), abs=4)
    run(f"subtitles {path} -o a.srt --region 0 210 999 999")
    assert Path("a.srt").read_text().split("\n")[2:] == ["Is the ferry late?", "", ""]
    assert (
        "outside the frame of 480 x 270"
        in run(f"subtitles {path} -o b.srt --region 0 300 9 400", 1).err
    )
    for wrong in (9, 0, 3, 5), (1, 2, 3), [], "low":
        with pytest.raises(gputext.Error, match="region must"):
            gputext.subtitles(path, region=wrong)


def test_a_video_takes_a_bar_and_a_quick_look():
    write_video("a.mp4", dict.fromkeys((0, 500), page("Margaret", (200, 60))), rate=2)
    run("detect a.mp4 -o out --quick --redact fill --color black --grow 2")
    text = page("Margaret", (200, 60)) < 128
    assert max(grey[text].max() for _, grey in frames_of("out/a.mp4.redacted.mp4")) < 30


@pytest.mark.parametrize(("ending", "codec"), [("flv", "flv"), ("wmv", "wmv2")])
def test_joined_files_that_ffmpeg_reads_in_part_are_an_error(ending, codec):
    frames = dict.fromkeys((0, 500), page("Margaret", (200, 60)))
    data = Path(write_video(name := f"a.{ending}", frames, codec, rate=2)).read_bytes()
    assert [result.error for result in gputext.detect_many(name, every=0)] == [None, None]
    Path(name).write_bytes(2 * data)
    assert "another video is joined on" in run(f"detect {name} -o out --redact fill", 1).err
    assert not os.path.exists(f"out/{name}.redacted.mkv")
