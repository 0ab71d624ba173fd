"""The benchmark's hunt for races has to notice a wrong result, and give races a chance."""

from bench import gpu
from bench.speed import pages, stages


def test_one_wrong_pixel_is_counted(cupy, monkeypatch):
    from gputext.backends.cupy.backend import CupyBackend
    from gputext.backends.cupy.ink import paint_ink

    def spoiled(*arguments):
        ink = paint_ink(*arguments)
        ink[:1] -= 1
        return ink

    monkeypatch.setattr(CupyBackend.contrast, "paint_ink", spoiled)
    # The first image of each of the default's two batches, from the host and from the device.
    assert gpu.differences(side=48, count=4, repeats=1) == 4


def test_two_full_batches_are_in_flight(cupy, monkeypatch):
    from gputext.backends.cupy.backend import CupyBackend

    events, load, label = [], CupyBackend.load, CupyBackend.label
    monkeypatch.setattr(CupyBackend, "load", lambda _, each: events.append(len(each)) or load(each))
    monkeypatch.setattr(CupyBackend, "label", lambda _, each: events.append("run") or label(each))
    gpu.in_two_batches([pages.flat(16, 16)] * 6, "classic")
    assert events == [3, 3, "run", "run"]


def test_the_stages_are_named(backend, capsys):
    stages.times([[pages.dense(40, 90)]], backend)
    named = {line.split("|")[1].strip() for line in capsys.readouterr().out.strip().splitlines()}
    assert {"pyramids", "label", "convolve", "separate", "tables"} < named
