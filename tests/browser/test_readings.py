"""Pressing statuses and stars."""

from playwright.sync_api import expect

from tests.support.installation import eventually

MARK = "**/books/mark/"


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def pressed(place):
    return place.locator('.marks [aria-pressed="true"]')


def test_marking_by_keyboard_and_thumb_then_reviewing(site, open_page):
    page, other = open_page(site), open_page(site, has_touch=True, viewport={"width": 320, "height": 700})
    for each in (page, other):
        each.goto("/?q=title:emma")
    page.evaluate("window.isSameLoad = true")
    page.keyboard.type("jf4")
    expect(page.locator(".outcome")).to_contain_text("Rated “Emma”")
    expect(page.locator("#statuses").get_by_role("link", name="Read 1")).to_be_visible()
    expect(pressed(other)).to_have_text(["Read", "★"])
    assert page.evaluate("window.isSameLoad")

    # A button that has the focus still follows a change made elsewhere.
    button(page, "4 stars").focus()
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

    button(first, "To read").dblclick()
    button(first, "To read").click()
    button(first, "Paused").click()
    button(second, "3 stars").click()
    next_request().continue_()
    expect(page.locator("#statuses").get_by_role("link", name="To read 1")).to_be_visible()
    expect(pressed(first)).to_have_text(["Paused"])  # That refresh knew of neither later press.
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
    button(page, "Read").click()
    expect(page.locator("#count")).to_have_text("0 books")
    page.keyboard.press("u")
    expect(pressed(page)).to_have_text(["Paused"])


def test_marking_without_javascript(site, open_page):
    page = open_page(site, java_script_enabled=False)
    page.goto("/?q=title:emma")
    button(page, "To read").click()
    expect(page.locator("#messages")).to_contain_text("Marked “Emma” as to-read")
    expect(pressed(page)).to_have_text(["To read"])
    button(page, "To read").click()
    expect(page.locator("#messages")).to_contain_text("Cleared")
    assert site.books("tag:to-read") == []
