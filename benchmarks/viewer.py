"""Times the viewer's first page on a large run, in Chromium. Exits 1 if its median is over 2 seconds.

    python benchmarks/viewer.py [EPISODES]

Each trial starts a new `lab view` and a new browser context, so nothing is cached but the file itself.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from large_run import make
from playwright.sync_api import Browser, sync_playwright

TRIALS = 3
TARGET_SECONDS = 2
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def trial(browser: Browser, path: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "lab", "view", str(path), "--no-browser", "--port", "0"]
    page, began = browser.new_page(), time.perf_counter()
    page.set_default_timeout(300_000)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as viewer:
        try:
            assert viewer.stdout
            url, found = viewer.stdout.readline().strip(), {"lab view starts": time.perf_counter() - began}
            page.goto(url, wait_until="commit")
            # The page's own clock starts with the request.
            moments = {"first page: figures and tables": ".figure", "first page: every chart too": "main[data-drawn]"}
            for name, selector in moments.items():
                seen = page.wait_for_function("s => document.querySelector(s) && performance.now()", arg=selector)
                found[name] = seen.json_value() / 1000
            for name, within in {"a click to the episodes": ".figure a", "a click to a pair": "tbody a"}.items():
                began = time.perf_counter()
                page.locator(within).first.click()
                page.wait_for_function("() => document.querySelector('main').dataset.drawn === location.hash")
                found[name] = time.perf_counter() - began
            return found
        finally:
            page.close()
            viewer.terminate()


def main(episodes: int) -> int:
    if not (chromium := shutil.which("chromium")):
        sys.exit("This needs `chromium` on the PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        make(path := Path(folder) / "large.db", episodes)
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--disable-gpu"])
        trials = [trial(browser, path) for _ in range(TRIALS)]
        size = path.stat().st_size / 1e6
    print(f"{episodes:,} episodes, {size:.0f} MB; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for name in trials[0]:
        times = [found[name] for found in trials]
        print(f"{name:32} {median(times):.2f} s ({min(times):.2f} to {max(times):.2f})")
    return int(median(found["first page: figures and tables"] for found in trials) > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
