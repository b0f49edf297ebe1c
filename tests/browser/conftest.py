import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.phone import QUIET, find_chromium
from tests.browser.site import Site
from tests.support.installation import PASSWORD

# Has the headless shell support the back/forward cache, as Chromium does. Playwright still turns it off by default.
OPTIONS = [*QUIET, "--enable-bfcache"]
# A selector that finds the document until its scripts have run.
UNSETTLED = """{
  queryAll: () =>
    performance.getEntriesByType("navigation")[0]?.domContentLoadedEventEnd === 0 ? [...document.children] : [],
}"""
expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        playwright.selectors.register("unsettled", UNSETTLED, content_script=True)
        yield playwright.chromium.launch(executable_path=find_chromium(), args=OPTIONS)


@pytest.fixture
def open_page(chromium):
    """Opens a browser of its own. A script error or a breach of the content security policy fails the test.

    A test that calls `page.route` passes `routed=True`. Turning interception on in a page that is already loaded now
    and then misses its next request, and having it on always would turn off the browser's cache.
    """
    contexts, faults = [], []

    def opened(installation, signed_in=True, routed=False, **options):
        contexts.append(chromium.new_context(base_url=installation.url, **options))
        page = contexts[-1].new_page()
        # Else a test that follows a link can act on the new page, or leave it, before its scripts have run.
        page.add_locator_handler(page.locator("unsettled=page"), lambda: None)
        if routed:
            page.route("**/no-such-address", lambda route: route.abort())
        else:
            page.route = lambda *_, **__: pytest.fail("Open the page with routed=True.")
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        if signed_in:
            page.goto("/")
            page.get_by_label("Username").fill("owner")
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url("/")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="package")
def sites():
    """Every site that this process has started. Only the last is still running."""
    made = []
    yield made
    for site in made:
        site.stop()


@pytest.fixture
def site(sites, tmp_path_factory):
    """A running installation with the demo and an owner, and nothing that another test did."""
    if sites and sites[-1].can_be_used_again():
        sites[-1].start_afresh()
    else:
        if sites:
            sites[-1].stop()
        sites.append(Site(tmp_path_factory.mktemp("site") / "data"))
    return sites[-1]
