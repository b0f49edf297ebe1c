"""After Back, what a form shows is what it saves."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import QUIET
from tests.support.installation import eventually


@pytest.fixture(params=["loaded again", "kept in memory"])
def is_cached(request):
    return request.param == "kept in memory"


@pytest.fixture
def chromium(chromium, is_cached):
    """Also a browser with the back/forward cache, which Playwright turns off."""
    if not is_cached:
        yield chromium
        return
    program = chromium.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"].split(" --")[0]
    caching = chromium.browser_type.launch(
        executable_path=program, args=QUIET, ignore_default_args=["--disable-back-forward-cache"]
    )
    yield caching
    caching.close()


def go_back(page, to):
    """Returns once the page is shown. One that was kept in memory sends no load event to wait for."""
    page.wait_for_load_state()
    page.go_back(wait_until="commit")
    eventually(lambda: page.evaluate("document.readyState === 'complete' && location.pathname") == to)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_chips_and_column_mappings_are_what_gets_saved(site, open_page, is_cached):
    page = open_page(site)
    chips = page.locator(".tag-field .chip span")

    def saved_tags(book):
        page.goto(f"/books/{book}/")
        return page.locator("#tags .chip a").all_inner_texts()

    for book, address in [(1, "/books/1/edit/"), (2, "/admin/library/book/2/change/")]:
        page.goto(address)
        page.locator("#id_tags").fill("second thoughts")
        page.keyboard.press("Enter")
        page.locator(".tag-field .chip button").first.click()
        shown = chips.all_inner_texts()
        page.evaluate("window.kept = true")
        press(page, "Save")
        go_back(page, address)
        assert page.evaluate("'kept' in window") == (is_cached and "admin" not in address)  # That forbids caching.
        expect(chips).to_have_text(shown)
        page.get_by_label("Remove second thoughts").click()
        press(page, "Save")
        assert saved_tags(book) == shown[:-1]

    page.goto("/bulk/?book=3")
    page.get_by_label("Tags to add").fill("in bulk")
    press(page, "See how many will change")
    go_back(page, "/bulk/")
    expect(chips).to_have_text(["in bulk"])

    page.goto("/import/")
    content = b"Title,Tags,Other\nMomo,time,grey\n"
    page.locator("#file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    menu = page.get_by_label("Other", exact=True)
    menu.select_option("tags")
    address = page.evaluate("location.pathname")
    page.goto("/tags/")
    go_back(page, address)
    if page.get_by_role("button", name="Import", exact=True).is_enabled():
        expect(menu).to_have_value("extra")
    else:
        expect(menu).to_have_value("tags")


def test_the_second_half_of_a_double_click_does_nothing_on_the_next_page(site, open_page):
    page = open_page(site)
    page.goto("/books/merge/?book=1&book=2")
    page.evaluate("addEventListener('submit', (event) => { event.preventDefault(); window.sent++; }); window.sent = 0")
    keep = page.get_by_role("button", name="Keep this one").first
    keep.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.evaluate("window.sent") == 0
    keep.click()
    assert page.evaluate("window.sent") == 1
