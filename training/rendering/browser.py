"""Made-up sites and apps, rendered by Chromium."""

import base64
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from playwright.sync_api import CDPSession, sync_playwright

from training.drawing.chance import Chance
from training.drawing.page import Page
from training.rendering.sites import Site
from training.rendering.truth import Mark, Tracing

_FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_FLAGS += ["--disable-component-update", "--disable-sync"]
# Gives the marks of each block. The layout knows where a word starts, and a canvas its ink.
_MEASURE = """
const pen = document.createElement("canvas").getContext("2d"), blocks = new Map();
for (const word of document.querySelectorAll("w-")) {
  const at = word.getBoundingClientRect(), style = getComputedStyle(word);
  if (at.top > innerHeight) continue;
  pen.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const ink = pen.measureText(word.textContent), baseline = at.top + ink.fontBoundingBoxAscent;
  let block = word;
  while (getComputedStyle(block).display == "inline") block = block.parentElement;
  if (!blocks.has(block)) blocks.set(block, []);
  blocks.get(block).push([
    word.textContent, at.left - 0.5, baseline - ink.actualBoundingBoxAscent - 1, at.right + 0.5,
    baseline + ink.actualBoundingBoxDescent + 1, baseline, parseFloat(style.fontSize)]);
}
document.body.style.webkitTextFillColor = "transparent";
return [...blocks.values()];
"""


@contextmanager
def open_tab() -> Iterator[CDPSession]:
    """One tab, without a network, for all the pages."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        context = browser.new_context(offline=True, no_viewport=True)
        yield context.new_cdp_session(context.new_page())
        browser.close()


def website(tab: CDPSession, chance: Chance) -> Page:
    scale = chance.choice([1, 1, 1, 1, 1.25, 1.5, 2])
    width = 4 * round(chance.uniform(620, 1000) / scale / 4)
    height = 4 * round(450_000 / scale**2 / width / 4)
    screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    tab.send("Emulation.setDeviceMetricsOverride", screen)
    frame = tab.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
    site = Site(chance, width)
    tab.send("Page.setDocumentContent", {"frameId": frame, "html": site.html()})
    pixels = _screenshot(tab)
    script = {"expression": f"(() => {{{_MEASURE}}})()", "returnByValue": True}
    blocks = tab.send("Runtime.evaluate", script)["result"]["value"]
    tracing = Tracing(pixels, _screenshot(tab))
    for block in blocks:
        marks = []
        for text, *lengths in block:
            *box, baseline, size = (scale * length for length in lengths)
            apart = marks and box[0] > marks[-1].box[2]  # as in the code on a Chinese site
            marks.append(Mark((" " if apart else site.space) + text, tuple(box), baseline, size))
        tracing.add(marks)
    return tracing.page


def _screenshot(tab: CDPSession) -> np.ndarray:
    png = base64.b64decode(tab.send("Page.captureScreenshot", {"optimizeForSpeed": True})["data"])
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR)[..., ::-1].copy()
