"""Inputs on a web server, which runs on loopback and misbehaves on request."""

import functools
import http.server
import time
import traceback
from pathlib import Path

import fsspec
import numpy as np
import pyarrow.parquet as pq
import pytest
from commands import counts, run, table, tree
from pictures import page
from shards import WRITERS, members, write_tar, write_video
from test_remote import serving

from gputext import ImageError, detect, detect_many
from gputext.batch import inputs
from gputext.formats import earlier
from gputext.remote import urls, web
from gputext.remote.credentials import public

FILES = members(7)


class Handler(http.server.SimpleHTTPRequestHandler):
    """Each GET takes the next of the server's `moods`: a status, or a way to send the body."""

    def do_GET(self):
        self.server.asked.append((self.path, dict(self.headers)))
        self.path = self.path.removeprefix(self.server.url)
        mood, path = next(self.server.moods, None), Path(self.translate_path(self.path))
        if isinstance(mood, int):
            return self.answer(mood, {"Retry-After": 0, "Location": "/0000.png?to=a%2Fb%3A"})
        if not path.is_file():
            return super().do_GET()
        data = path.read_bytes()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * self.server.sends_parts
        part, headers = data[start:], {"ETag": f'"{len(data)}"', **self.server.more_headers}
        if start:
            part = part[: self.server.longest_part]
            headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
        self.answer(206 if start else 200, headers | {"Content-Length": len(part)})
        (mood or (lambda file, data: file.write(data)))(self.wfile, part)

    def do_HEAD(self):
        self.answer(403, {})  # as for a URL that was signed for GET

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def breaking(file, data):
    file.write(data[:6000])
    time.sleep(0.05)


def stalling(file, data):
    file.write(data[:6000])
    time.sleep(3 * web._SILENCE)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(web, "_LONGEST_WAIT", 0)
    monkeypatch.setattr(web.Web, "cachable", False)
    Path("www").mkdir()
    write_tar("www/a.tar", FILES)
    Path("www/0000.png").write_bytes(FILES[0][1])
    handler = functools.partial(Handler, directory=tmp_path / "www")
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.asked, server.moods, server.sends_parts = [], iter(()), True
    server.longest_part, server.more_headers = None, {}
    with serving(server) as server.url:
        yield server


@pytest.fixture(scope="module")
def expected():
    return [detect(data) for _, data in FILES]


@pytest.mark.parametrize("sends_parts", [True, False])
def test_files_folders_and_shards(site, expected, sends_parts):
    site.sends_parts = sends_parts
    write_tar("www/a.tar.gz", FILES, "w:gz")
    for name, write in WRITERS.items():
        write(f"www/{name}", FILES)
    for name in (*WRITERS, "a.tar.gz?size=1"):
        assert list(detect_many(f"{site.url}/{name}")) == expected
    video = list(detect_many(write_video("www/a.mp4", {0: page(), 1000: page("Later")})))
    assert list(detect_many(f"{site.url}/a.mp4")) == video
    for path in "/", "/*.png":
        assert list(detect_many(site.url + path)) == expected[:1]
    fine, failed = detect_many([f"{site.url}/0000.png?size=2", f"{site.url}/gone.png"])
    assert (fine, type(failed.error)) == (expected[0], FileNotFoundError)


def test_only_silence_is_limited(site):
    (system := web.Web()).cat_file(f"{site.url}/0000.png")
    assert (system._session.timeout.total, system._session.timeout.sock_read) == (None, 60)


@pytest.mark.parametrize("sends_parts", [True, False])
@pytest.mark.parametrize("moods", [[breaking, 503, breaking], [stalling]], ids=["broken", "silent"])
def test_a_stream_goes_on_from_where_it_broke(site, expected, moods, sends_parts, monkeypatch):
    monkeypatch.setattr(web, "_SILENCE", 0.5)
    site.moods, site.sends_parts = iter(moods), sends_parts
    assert list(detect_many([f"{site.url}/a.tar"])) == expected
    assert "bytes=6000-" in [headers.get("Range") for _, headers in site.asked]


def test_a_file_that_changes_meanwhile_is_not_spliced(site):
    site.moods = iter([lambda *sent: (write_tar("www/a.tar", FILES * 2), breaking(*sent))])
    *_, failed = detect_many([f"{site.url}/a.tar"])
    assert "changed while it was being read" in str(failed.error)


@pytest.mark.parametrize("name", ["0000.png", "a.tar", ""])
@pytest.mark.parametrize(("status", "tries"), [(403, 1), (429, web._TRIES), (503, web._TRIES)])
def test_a_status_is_named_and_a_passing_one_is_waited_out(site, name, status, tries):
    site.moods = iter([status] * 99)
    assert f"{site.url}/{name}: HTTP {status} " in run(f"detect {site.url}/{name} -o out", 1).err
    assert len(site.asked) == tries
    site.moods = iter([status, None, status] * (tries > 1))
    assert counts(run(f"detect {site.url}/{name} -o out"))[0] > 0


def test_a_url_is_sent_as_it_is_spelt(site):
    site.moods = iter([302])
    detect(f"{site.url}/a%2Fb%7E%3a é 5%.png?sig=a%2Fb%3A%2b+c&to=::")
    assert [path for path, _ in site.asked] == [
        "/a%2Fb%7E%3a%20%C3%A9%205%25.png?sig=a%2Fb%3A%2b+c&to=::",
        "/0000.png?to=a%2Fb%3A",
    ]


def test_the_options_of_fsspec_are_used(site, expected, monkeypatch):
    site.moods = iter([breaking])
    monkeypatch.setitem(fsspec.config.conf, "http", {"headers": {"Who": "config"}})
    own = fsspec.open(f"{site.url}/a.tar", headers={"Who": "file"})
    assert list(detect_many([own, f"{site.url}/a.tar"])) == expected * 2
    assert [headers["Who"] for _, headers in site.asked] == ["file", "file", "config"]


def signed(site, name, secret):
    query = f"X-Amz-Signature=hush{secret}&X-Amz-Date={secret}&token=hush{secret}"
    return f"{site.url}/{name}{'&' if '?' in name else '?'}{query}".replace("//", "//me:hush@")


def test_no_output_holds_a_secret_and_a_new_signature_doubles_no_row(site):
    Path("www/bad.png").write_bytes(b"no image")
    Path("www/bad.tar").write_bytes(Path("www/a.tar").read_bytes()[:700])
    names = "a.tar", "0000.png?id=1", "0000.png?id=2", "bad.png", "bad.tar", "gone.png"
    for secret, done in (1, [9, 0]), (2, [0, 9]):
        urls = " ".join(signed(site, name, secret) for name in names)
        output = run(f"detect {urls} -o out --tables --page-xml --coco --overlay", 1)
        assert counts(output)[:2] == done
        assert "hush" not in str(output)
    assert all("hush" in path and "Authorization" in headers for path, headers in site.asked)
    good = table()[table().error.isna()].source.value_counts().to_dict()
    assert good == {f"{site.url}/{name}": 7 if "tar" in name else 1 for name in names[:3]}
    for path in filter(Path.is_file, Path("out").rglob("*")):
        held = pq.read_table(path).to_pylist() if path.suffix == ".parquet" else path.read_bytes()
        assert "hush" not in f"{path}{held}"


def test_no_result_and_no_traceback_holds_a_secret(site):
    Path("www/bad.png").write_bytes(b"no image")
    site.moods = iter([403])
    for name in "0000.png", "gone.png", "bad.png":
        with pytest.raises((OSError, ImageError)) as caught:
            detect(signed(site, name, 1))
        assert "hush" not in "".join(traceback.format_exception(caught.value))
    urls = [signed(site, name, 1) for name in ("0000.png", "a.tar", "bad.png", "gone.tar", "b/")]
    for result in [detect(urls[0]), *detect_many(urls), *detect_many(urls[1])]:
        assert "hush" not in f"{result} {result.source} {result.error}"


@pytest.mark.parametrize("option", ["--tables", "--tables-only"])
def test_rows_that_were_stored_with_their_secrets_are_recognised(site, monkeypatch, option):
    with monkeypatch.context() as patch:
        for module in inputs, earlier:
            patch.setattr(module, "public", str)  # as in 0.2.0
        patch.setattr(inputs, "without_credentials", str)
        run(f"detect {signed(site, 'a.tar', 1)} {site.url}/0000.png -o out {option}")
    assert table().path.str.contains("hush").sum() == 7
    output = run(f"detect {signed(site, 'a.tar', 2)} {site.url}/0000.png -o out {option}")
    assert counts(output) == [7, 1, 0]
    assert len(table()) == 8
    assert "hush" not in table().to_csv()


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://t0ken@h/a.png?w=5&Expires=1&Signature=x&Key-Pair-Id=y", "https://h/a.png?w=5"),
        ("https://h/a.tar?sv=1&se=2&sp=r&sig=x&snapshot=3", "https://h/a.tar?snapshot=3"),
        ("https://h/get?id=1&X-Goog-Signature=x&AWSAccessKeyId=y", "https://h/get?id=1"),
        ("ftp://me:p@ss@h/a.png", "ftp://me@h/a.png"),
        ("zip://a.png::https://me:x@h/a.zip?sig=x", "zip://a.png::https://h/a.zip"),
        ("https://h:80/@me/a.png?design=1&author=2&sp=3", None),
        ("abfs://container@account/a.png", None),
        ("github://owner:repository@main/a.png", None),
        ("s3://bucket/scan?/#1.png", None),
        ("what?sig=x.png", None),
    ],
)
def test_only_secrets_are_left_out(url, shown):
    assert public(url) == (shown or url)


@pytest.mark.parametrize(
    "start",
    ["https://h/a.png?key=", "https://h/download?token=", "s3://b/a.png?new=", "https://h/a#"],
)
def test_a_secret_that_may_name_the_file_still_tells_it_apart(start):
    one, other = public(f"{start}hush1"), public(f"{start}hush2")
    assert public(one) == one != other
    assert "hush" not in one


@pytest.mark.parametrize(
    "form",
    [
        *(f"/0000.png?{name}={{}}" for name in ("policy", "pass", "exp", "ticket", "session")),
        "/0000.png?token=hush{}&sig=x",
        "/0000.png#hush{}",
        "me{}:hush@",
    ],
)
def test_urls_that_differ_are_two_inputs(site, form):
    spelt = site.url + form if form[0] == "/" else f"{site.url}/0000.png".replace("//", f"//{form}")
    command = f"detect {spelt.format(1)} {spelt.format(2)} -o out --tables"
    assert (counts(run(command)), counts(run(command))) == ([2, 0, 0], [0, 2, 0])
    assert table().path.nunique() == len(list(Path("out").glob("*.json"))) == 2


def test_a_renewed_token_is_the_same_input_only_for_the_same_file(site):
    command = f"detect {site.url}/0000.png?alt=media&token=hush{{}} -o out --tables"
    assert (counts(run(command.format(1))), counts(run(command.format(2)))) == (
        [1, 0, 0],
        [0, 1, 0],
    )
    Path("www/0000.png").write_bytes(FILES[1][1])
    assert "its output is taken" in run(command.format(3), 1).err


@pytest.mark.parametrize(
    "form",
    [
        "{}#hush",
        "{}#access_token=hush",
        "simplecache::{}?sig=hush",
        "{}?w=5&amp;sig=hush",
        "{}?w=5;sig=hush",
        "{}?id=https://h/a.png?sig=hush",
        "{}?url=https%3A%2F%2Fme%3Ahush%40h%2Fa.png",
        "{}?unheard_of=hush",
        "{}?hush",
        "{}?hush==",
    ],
)
def test_a_secret_is_hidden_whatever_its_name_and_place(site, form):
    found, gone = (form.format(f"{site.url}/{name}") for name in ("0000.png", "gone.png"))
    output = run(f"detect {found} {gone} -o out", 1)
    assert counts(output) == [1, 0, 1]
    assert "hush" not in f"{output} {Path('out/0000.png.json').read_text()}"
    assert "hush" not in run(f"subtitles a.mp4 {found} -o a.srt", 2).err


def test_the_signed_links_of_a_listing_give_plain_names(site):
    Path("www/index.html").write_text('<a href="0000.png?sig=hush">')
    run(f"detect {site.url}/ -o out")
    assert set(tree()) == {"0000.png.json", "0000.png.mask.png"}


def noise(name):
    frames = np.random.default_rng(0).integers(0, 256, (12, 96, 128), np.uint8)
    return write_video(f"www/{name}", dict(zip(range(0, 1200, 100), frames, strict=True)))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_video_whose_signature_runs_out_fails_in_one_line(site, name, monkeypatch, capfd):
    monkeypatch.setattr(urls, "_WEB_BUFFER", 4096)
    noise(name)
    site.moods = iter([breaking, *[403] * 99])
    (line,) = run(f"subtitles {site.url}/{name}?sig=hush -o a.srt", 1).err.splitlines()
    assert line == f"gputext: {site.url}/{name}: HTTP 403 Forbidden"
    assert not capfd.readouterr().err


def test_a_range_that_is_answered_in_part_is_asked_for_again(site):
    path, site.moods, site.longest_part = noise("a.ts"), iter([breaking]), 9000
    frames = [(each.time, each.error) for each in detect_many([f"{site.url}/a.ts"], every=0)]
    assert frames == [(each.time, None) for each in detect_many(path, every=0)]
    site.moods, site.longest_part = iter([breaking]), 0
    assert list(detect_many([f"{site.url}/a.ts"]))[-1].error


def test_a_proxy_is_used_and_a_long_header_is_taken(site, expected, monkeypatch):
    for name in "no_proxy", "NO_PROXY", "http_proxy":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", site.url)
    site.more_headers = {"Content-Security-Policy": "a" * 20_000}
    assert detect(url := f"{site.url}/0000.png") == expected[0]
    assert [path for path, _ in site.asked] == [url]  # only a proxy is sent the whole URL
