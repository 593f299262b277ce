"""Starts the dashboard on loopback and uses it in Chromium. The browser tests and the benchmarks share it."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

COMMAND = str(Path(sys.executable).with_name("numosim-eval"))
# Without a graphics card, only WebGL should go through its emulation: compositing whole pages there is far slower.
FLAGS = [
    "--use-angle=swiftshader",
    "--disable-gpu-compositing",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
]
SETTLED = """() => {
    const { state, held } = document.querySelector('.ne-sliders') ?? {};
    return document.querySelector('[data-test-script-state="notRunning"] :is(.ne-dataset, .st-key-intake)')
        && !document.querySelector(':is(.st-key-live, .st-key-sliders):not(:has(.ne-slider))')
        && !document.querySelector('.ne-progress') && !state?.sent && (held || !state?.waiting);
}"""


@contextmanager
def serve(*arguments, command=(COMMAND, "app"), port_flag="--port", cwd=None, env=None, port=0):
    """Gives the server's process, with its address as `url`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    environment = {**os.environ, "STREAMLIT_SERVER_HEADLESS": "true", **(env or {})}
    line = [*command, *map(str, arguments), port_flag, str(port)]
    with subprocess.Popen(line, cwd=cwd, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            process.port, process.url = port, f"http://127.0.0.1:{port}"
            for _ in range(1200):
                assert process.poll() is None, "the server stopped"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()


@contextmanager
def chromium():
    """CHROMIUM, or one on the PATH, or else Playwright's own, downloaded the first time."""
    found = (os.environ.get("CHROMIUM"), *map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not any(found):
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, found), None), args=FLAGS)
        yield browser
        browser.close()


class Visitor:
    """One browser tab. Requests to any other host are aborted, and recorded with script errors in `faults`."""

    def __init__(self, browser, url, size=(1440, 900)):
        self.faults = []
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        self.context.set_default_timeout(60_000)
        self.context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), self._refuse)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.goto(url)

    def _refuse(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def settle(self):
        for _ in range(2):
            self.page.wait_for_timeout(150)
            self.page.wait_for_function(SETTLED)
        assert not self.page.get_by_test_id("stException").count()
        return self

    def go(self, name):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
        self.page.wait_for_function(f"location.pathname === '/{'' if name == 'Evaluate' else name.lower()}'")
        return self.settle()

    def click(self, name):
        self.page.get_by_role("button", name=name).first.click()
        return self.settle()

    def drop(self, *paths):
        widget = self.page.locator("[class*=st-key-drop-]")
        old = re.search(r"st-key-drop-\d+", widget.get_attribute("class"))[0]
        widget.locator("input[type=file]").set_input_files(paths)
        self.page.locator(f".{old}").wait_for(state="detached", timeout=600_000)
        return self.settle()

    def open_path(self, path):
        self.page.get_by_role("button", name="Open a path").click()
        self.page.locator("[class*=st-key-path-] input").fill(str(path))
        self.page.keyboard.press("Enter")
        return self.settle()

    def choose(self, key, option):
        self.page.locator(f".st-key-{key} input").first.click()
        self.page.locator(f".st-key-{key} input").fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def manage_project(self):
        self.page.locator(".st-key-switcher [data-testid=stPopoverButton]").first.click()
        return self.settle()

    def listed(self, name):
        """A detector's row in the open list."""
        return self.page.locator(".ne-detectors tbody tr").filter(has=self.page.get_by_title(name, exact=True))

    def slider(self, setting):
        return self.page.locator(f".ne-{setting} input")

    def point_on(self, setting, along):
        box = self.slider(setting).bounding_box()
        return box["x"] + 8 + along * (box["width"] - 16), box["y"] + box["height"] / 2

    def drag(self, setting, to, *, release=True):
        """`to` runs from 0 at the left end to 1 at the right."""
        along = self.slider(setting).evaluate("input => input.value / input.max")
        self.page.mouse.move(*self.point_on(setting, along))
        self.page.mouse.down()
        self.page.mouse.move(*self.point_on(setting, to), steps=12)
        if release:
            self.page.mouse.up()
        return self.settle()

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_inner_texts()]

    def download(self, name):
        with self.page.expect_download(timeout=300_000) as download:
            self.page.get_by_role("button", name=name).first.click()
        return Path(download.value.path())
