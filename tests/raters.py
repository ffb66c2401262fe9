"""Raters at a real browser. Chromium calls home, so it and the server get only loopback."""

import fcntl
import json
import os
import runpy
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

UNSHARE = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
SECONDS = 240
_SET_FLAGS, _UP = 0x8914, 0x49
_LIGHTER = ["--disable-gpu", "--disable-software-rasterizer"]  # an emulated GPU is slow


def rate_in_browser(plans_file, out_file, prefer, count):
    """Picks the side whose text has `prefer`, else a tie. Returns how many pairs were judged."""
    return in_browser(_rate, str(plans_file), str(out_file), prefer, count)


def in_browser(function, *arguments):
    """Calls `function(stage, *arguments)` in the namespace. Arguments and result go as JSON."""
    import pytest

    if not shutil.which("chromium") or not find_spec("playwright"):
        pytest.skip("chromium or playwright is not installed")
    if not shutil.which("unshare") or subprocess.call([*UNSHARE, "true"]):
        pytest.skip("no network namespace can be made here, and Chromium calls home")
    call = json.dumps([function.__code__.co_filename, function.__name__, arguments])
    with tempfile.NamedTemporaryFile() as result:
        line = [*UNSHARE, sys.executable, __file__, call, result.name]
        with subprocess.Popen(line, stdin=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                assert process.wait(SECONDS) == 0, "the browser's part failed; see standard error"
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return json.load(result)


class Stage:
    def __init__(self, browser):
        self.browser = browser
        self.server = None
        self.faults = []  # of a script, or against the page's policy

    def serve(self, *arguments):
        line = [sys.executable, "-m", "amends", "prefs", "collect", *map(str, arguments)]
        self.server = subprocess.Popen(line, stdout=subprocess.PIPE, text=True)
        url = self.server.stdout.readline().strip()
        assert url, "the server did not start"
        return url

    def stop(self, number=signal.SIGTERM):
        if self.server:
            self.server.send_signal(number)
            self.server.wait()

    def tab(self, url, **looks):
        """In a browser profile of its own."""
        page = self.browser.new_context(**looks).new_page()
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda said: "Policy" in said.text and self.faults.append(said.text))
        page.goto(url)
        return page


def has_pair(page):
    """Waits for a pair, or for the end."""
    page.locator("#judging:not([inert]):visible, #done:visible").wait_for()
    return page.locator("#judging").is_visible()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def texts(page):
    return [page.locator(f"#side-{side} .text").text_content() for side in "ab"]


def store(page):
    before = page.locator("#count").text_content()
    press(page, "Enter")
    page.get_by_text(before, exact=True).wait_for(state="hidden")


def _rate(stage, plans_file, out_file, prefer, count):
    page = stage.tab(stage.serve(plans_file, "--out", out_file, "--rater", "tester"))
    judged = 0
    while judged < count and has_pair(page):
        in_a, in_b = (prefer in text for text in texts(page))
        press(page, "t" if in_a == in_b else "a" if in_a else "b")
        store(page)
        judged += 1
    return judged


def _inside(file, name, arguments):
    from playwright.sync_api import sync_playwright

    if [each for _, each in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network has more than loopback.")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # Chromium's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short:
        os.environ["TMPDIR"] = short
        with sync_playwright() as playwright:
            launch = playwright.chromium.launch
            stage = Stage(launch(executable_path=shutil.which("chromium"), args=_LIGHTER))
            try:
                result = runpy.run_path(file)[name](stage, *arguments)
            finally:
                stage.stop()
    assert stage.faults == [], stage.faults
    return result


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(_inside(*json.loads(sys.argv[1]))))
