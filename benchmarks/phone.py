"""Visits in a real Chromium, with a phone's screen and line."""

import shutil
import time
from statistics import median
from typing import Any

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from benchmarks.visitor import Visitor

BROWSERS = [
    "chromium-headless-shell",  # Opens a page in a third of the time.
    *("chromium", "chromium-browser", "/Applications/Chromium.app/Contents/MacOS/Chromium"),
    *("google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
]
# Keep Chromium from calling home.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
LINE = {"offline": False, "latency": 100, "downloadThroughput": 5e6 / 8, "uploadThroughput": 5e6 / 8}
ROUNDS = 5
SECONDS_UNTIL_LATER = 61  # 0.2.0 has its static files kept for a minute.
# A file from the browser's cache has a size of 0, and one that was only checked has that of its headers.
_FIGURES = """async () => {
  const paint = await new Promise((resolve) =>
    new PerformanceObserver((found) => found.getEntriesByName("first-contentful-paint").forEach(resolve))
      .observe({type: "paint", buffered: true}));
  await new Promise((resolve) => setTimeout(resolve, 500));
  const fetched = performance.getEntries().filter((each) => each.transferSize);
  return {
    paint: paint.startTime,
    requests: fetched.length,
    kilobytes: fetched.reduce((sum, each) => sum + each.transferSize, 0) / 1000,
    static: fetched.filter((each) => new URL(each.name).pathname.startsWith("/static/")).length,
    elements: document.querySelectorAll("*").length,
  };
}"""


def find_chromium() -> str:
    return next(filter(None, map(shutil.which, BROWSERS)))


def measure(visitors: list[Visitor], a_list: str) -> dict[str, list[float]]:
    """Each figure for each server, taking turns. The visits are to the first page."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        returning = [_phone(chromium, each) for each in visitors]
        for phone in returning:
            _visit(phone, "/")
        left = time.monotonic()
        firsts = [[_visit(_phone(chromium, each), "/") for each in visitors] for _ in range(ROUNDS)]
        lists = [_visit(_phone(chromium, each), a_list) for each in visitors]
        time.sleep(max(0, left + SECONDS_UNTIL_LATER - time.monotonic()))
        later = [_visit(phone, "/") for phone in returning]

    def first(figure: str) -> list[float]:
        return [median(visit[figure] for visit in side) for side in zip(*firsts, strict=True)]

    return {
        "**first paint of a first visit**, ms": first("paint"),
        "its requests": first("requests"),
        "its kB": first("kilobytes"),
        "**static files fetched on a later visit**": [visit["static"] for visit in later],
        "its first paint, ms": [visit["paint"] for visit in later],
        "**elements in a list**": [visit["elements"] for visit in lists],
    }


def _phone(chromium: Browser, visitor: Visitor) -> BrowserContext:
    """Signed in, with an empty cache."""
    url = f"http://127.0.0.1:{visitor.port}"
    phone = chromium.new_context(base_url=url, viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
    phone.add_cookies([{"name": "sessionid", "value": visitor.session, "url": url}])
    return phone


def _visit(phone: BrowserContext, path: str) -> Any:
    with phone.new_page() as page:
        tools = phone.new_cdp_session(page)
        tools.send("Network.enable")
        tools.send("Network.emulateNetworkConditions", LINE)
        reply = page.goto(path)
        assert reply and reply.ok and not reply.request.redirected_from, f"{path} led to {page.url}"
        return page.evaluate(_FIGURES)
