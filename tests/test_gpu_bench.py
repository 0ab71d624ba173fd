"""The benchmark's hunt for races has to notice a wrong result."""

from bench import gpu


def test_one_wrong_pixel_is_counted(cupy, monkeypatch):
    from gputext.backends.cupy.backend import CupyBackend
    from gputext.backends.cupy.ink import paint_ink

    def spoiled(*arguments):
        ink = paint_ink(*arguments)
        ink[:1] -= 1
        return ink

    monkeypatch.setattr(CupyBackend, "paint_ink", staticmethod(spoiled))
    # The first image of the default's two batches, and none of the classic method's.
    assert gpu.differences(side=48, count=4, repeats=1) == 2
