"""python tests/screenshots.py: takes the pictures in docs/images from the demo."""

import tempfile
from pathlib import Path

from driver import Visitor, chromium, serve

IMAGES = Path(__file__).parents[1] / "docs" / "images"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, serve(env={"NUMOSIM_EVAL_HOME": home}) as server, chromium() as browser:
        visitor = Visitor(browser, server.url).settle().click("Try a sample")
        visitor.page.mouse.move(0, 0)
        visitor.page.wait_for_timeout(4000)
        visitor.page.screenshot(path=IMAGES / "evaluate.png")
        visitor.go("Summary").page.wait_for_timeout(4000)
        visitor.page.screenshot(path=IMAGES / "summary.png")
        visitor.go("Map").page.wait_for_timeout(2000)
        visitor.page.keyboard.press("ArrowRight")
        visitor.settle().page.wait_for_timeout(2000)
        visitor.page.screenshot(path=IMAGES / "map.png")
