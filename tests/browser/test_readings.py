"""Pressing statuses and stars."""

from playwright.sync_api import expect

from tests.browser.test_people_and_covers import check_accessible
from tests.support.installation import eventually

MARK = "**/books/mark/"


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def pressed(place):
    return place.locator('.marks [aria-pressed="true"]')


def choices(row):
    """Opens the popover of a row's status."""
    row.locator(".status").click()
    return row.locator(":popover-open")


def test_marking_by_keyboard_and_thumb_then_reviewing(site, open_page):
    page, other = open_page(site), open_page(site, has_touch=True, viewport={"width": 320, "height": 700})
    for each in (page, other):
        each.goto("/?q=title:emma")
    page.evaluate("window.isSameLoad = true")
    page.keyboard.type("jf4")
    expect(page.locator(".outcome")).to_contain_text("Rated “Emma”")
    expect(page.locator("#statuses").get_by_role("link", name="Read 1")).to_be_visible()
    expect(other.locator(".books .status")).to_have_text("Read")
    expect(other.locator(".books .rating")).to_have_text("★ 4")
    assert page.evaluate("window.isSameLoad")

    # A button that has the focus still follows a change made elsewhere.
    button(page, "4 stars").focus()
    other.locator(".status").tap()
    expect(pressed(other)).to_have_text(["Read", "★"])
    button(other, "4 stars").tap()
    expect(pressed(page)).to_have_text(["Read"])
    expect(button(page, "4 stars")).to_be_focused()
    assert other.evaluate("document.documentElement.scrollWidth") <= 320
    button(other, "Undo").tap()
    expect(button(page, "4 stars")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="Emma", exact=True).click()
    page.get_by_role("link", name="Edit review, note and dates").click()
    page.get_by_label("Day 1").fill("2020-02-03")
    page.get_by_label("Your review").fill("Clever.")
    button(page, "Save").click()
    button(page, "Reading").click()
    button(page, "Read").click()
    expect(page.locator("#readings")).to_contain_text("Finished 3 February 2020, ")
    [book] = site.books("title:emma")
    assert (book["rating"], book["review"], len(book["read"]), "read" in book["tags"]) == (4, "Clever.", 2, True)


def test_slow_doubled_and_failed_presses(site, open_page):
    page, held = open_page(site, routed=True), []
    page.goto("/?q=author:austen")
    first, second = page.locator(".books > li").nth(0), page.locator(".books > li").nth(1)
    page.route(MARK, lambda route: held.append(route))

    def next_request():
        eventually(lambda: page.wait_for_timeout(10) or held)  # Playwright calls back only while it is being used.
        return held.pop(0)

    first.locator(".status").dblclick()
    button(first.locator(":popover-open"), "To read").dblclick()
    expect(page.locator(":popover-open")).to_have_count(0)  # The second click opened no other row's.
    button(choices(first), "To read").click()
    button(choices(first), "Paused").click()
    second.hover()
    button(second, "3 stars").click()
    next_request().continue_()
    expect(page.locator("#statuses").get_by_role("link", name="To read 1")).to_be_visible()
    expect(pressed(first)).to_have_text(["Paused"])  # That refresh knew of neither later press.
    expect(first.locator(".status")).to_have_text("Paused")
    expect(pressed(second)).to_have_count(1)
    next_request().continue_()
    next_request().abort()
    expect(second.get_by_role("alert")).to_contain_text("Setting “3 stars” is not confirmed")
    expect(pressed(second)).to_have_count(0)

    page.unroute(MARK)
    button(second, "Try again").click()
    expect(second.locator(".outcome")).to_contain_text("Rated")
    expect(second.get_by_role("alert")).to_have_count(0)
    assert (len(site.books("tag:paused")), len(site.books("rating:3"))) == (1, 1)

    # A row that no longer matches stays, with its Undo.
    page.goto("/?q=tag:paused")
    button(choices(page), "Read").click()
    expect(page.locator("#count")).to_have_text("0 books")
    page.keyboard.press("u")
    expect(page.locator(".books .status")).to_have_text("Paused")


def test_a_row_has_one_control_until_it_is_used_and_its_popover_is_worked_by_keys(site, open_page):
    page = open_page(site)
    page.goto("/?q=author:austen")
    page.mouse.move(0, 0)
    rows = page.locator(".books > li")
    expect(page.locator(".books").get_by_role("button")).to_have_text(["Set status"] * rows.count())
    control = rows.first.locator(".status")
    control.focus()
    expect(button(rows.first, "5 stars")).to_be_visible()
    page.keyboard.press("Space")
    check_accessible(page)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#statuses").get_by_role("link", name="Reading 1")).to_be_visible()
    expect(control).to_have_text("Reading")
    expect(control).to_be_focused()

    for key in ("Enter", "Tab", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(":popover-open")).to_have_count(0)
    button(choices(rows.first), "Reading").click()
    expect(rows.first.locator(".outcome")).to_contain_text("Cleared")
    expect(control).to_have_text("Set status")


def test_marking_without_javascript(site, open_page):
    page = open_page(site, java_script_enabled=False)
    page.goto("/?q=title:emma")
    button(page, "Set status").click()
    button(page, "To read").click()
    expect(page.locator("#messages")).to_contain_text("Marked “Emma” as “To read”")
    expect(pressed(page)).to_have_text(["To read"])
    button(page, "To read").click()
    expect(page.locator("#messages")).to_contain_text("Cleared")
    assert site.books("tag:to-read") == []
