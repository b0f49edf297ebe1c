"""After Back, what a form shows is what it saves."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import OPTIONS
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
        executable_path=program, args=OPTIONS, ignore_default_args=["--disable-back-forward-cache"]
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
        assert sorted(saved_tags(book)) == sorted(shown[:-1])  # The page has them by group.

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


@pytest.mark.parametrize("scripts", [True, False])
def test_saving_after_back_keeps_what_was_added_since(site, open_page, scripts):
    page, other = open_page(site, java_script_enabled=scripts), open_page(site)

    def shown(book):
        other.goto(f"/books/{book}/edit/")
        return {name: other.locator(f"[name={name}]").first.input_value() for name in ("tags", "rating", "read")}

    for book, address, field in [
        (1, "/books/1/edit/", "year"),
        (2, "/admin/library/book/2/change/", "year"),
        (3, "/books/3/reading/", "review"),
    ]:
        page.goto(address)
        page.locator("#id_rating").fill("2")
        press(page, "Save")
        other.goto(f"/books/{book}/")
        other.get_by_label("Add a tag").fill("since")
        other.keyboard.press("Enter")
        expect(other.locator("#tags .chip a", has_text="since")).to_be_visible()
        for mark in ("read", 5):
            with other.expect_response("**/books/mark/"):
                other.locator(f'.marks [value="{book}:{mark}"]').click()
        since = shown(book)
        assert ({"since", "read"} <= set(since["tags"].split("\n")), since["rating"]) == (True, "5")
        assert since["read"]

        go_back(page, address)
        page.locator(f"#id_{field}").fill("1999")
        press(page, "Save")
        assert shown(book) == since
        expect(other.locator(f"#id_{field}")).to_have_value("1999")


def test_back_brings_back_what_was_typed_and_not_saved(site, open_page):
    page, other = open_page(site), open_page(site)
    page.goto("/books/1/edit/")
    page.locator("#id_review").fill("Hours of thought")
    page.locator("#id_read").fill("2020-02-03")
    page.locator("#id_tags").fill("typed")
    page.keyboard.press("Enter")
    page.goto("/tags/")
    other.goto("/books/1/edit/")
    other.locator("#id_tags").fill("since")
    press(other, "Save")

    go_back(page, "/books/1/edit/")
    expect(page.locator(".tag-field .chip span").last).to_have_text("typed")
    press(page, "Save")
    assert {"typed", "since"} <= set(page.locator("#tags .chip a").all_inner_texts())
    page.goto("/books/1/reading/")
    expect(page.locator("#id_review")).to_have_value("Hours of thought")
    expect(page.get_by_label("Day 1")).to_have_value("2020-02-03")
