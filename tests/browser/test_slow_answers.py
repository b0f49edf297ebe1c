"""Tagging in the list while the server's answers are held back."""

from playwright.sync_api import expect

from tests.support.installation import eventually

EDITOR = "**/books/*/tags/"


def hold_answers(page):
    """Holds the editors' requests until the function that this returns is called."""
    held, released = [], []
    page.route(EDITOR, lambda route: route.continue_() if released else held.append(route))

    def release():
        eventually(lambda: page.wait_for_timeout(10) or held)  # Playwright calls back only while it is being used.
        released.append(True)
        for route in held:
            route.continue_()

    return release


def tag_next(page, *tags):
    page.keyboard.type("jt" + "".join(f"{tag}\n" for tag in tags))
    page.keyboard.press("Escape")


def test_tags_typed_ahead_reach_their_own_books_and_undo_means_the_last(site, open_page):
    page = open_page(site, routed=True)
    page.goto("/?q=author:austen")
    rows, release = page.locator(".books > li"), hold_answers(page)
    tag_next(page, "q-first", "q-ux")
    tag_next(page, "q-jumbo")
    tag_next(page, "q-third")
    page.keyboard.type("kk")
    release()
    expect(rows.nth(2).locator(".outcome")).to_contain_text("Added “q-third”")
    for row, tags in enumerate([["q-first", "q-ux"], ["q-jumbo"], ["q-third"]]):
        expect(rows.nth(row).locator(".chip:visible", has_text="q-")).to_have_text(tags)
    expect(rows.first.locator(".title")).to_be_focused()

    release = hold_answers(page)
    tag_next(page, "q-mistake")
    page.keyboard.press("u")
    with page.expect_navigation():
        release()
    expect(page.locator("#messages")).to_contain_text("Undid: Added “q-mistake”")
    expect(page.locator(".books .chip", has_text="q-")).to_have_text(["q-first", "q-ux", "q-jumbo", "q-third"])

    page.keyboard.type("jtclas")
    expect(page.get_by_role("option", name="classic")).to_be_visible()
    page.keyboard.press("Escape")
    expect(rows.first.get_by_role("link", name="Edit tags")).to_be_focused()


def test_a_failed_save_stays_on_show_and_out_of_the_next_tag(site, open_page):
    page, too_long = open_page(site, routed=True), "x" * 256
    page.goto("/?q=author:austen")
    rows, release = page.locator(".books > li"), hold_answers(page)
    page.keyboard.type(f"jt{too_long}\n")
    release()
    expect(rows.first.get_by_role("alert")).to_contain_text(too_long)
    page.keyboard.type("regency fun\n")
    page.keyboard.press("Escape")
    expect(rows.first.locator(".outcome")).to_contain_text("Added “regency fun”")
    expect(rows.first.get_by_role("alert")).to_be_visible()
    rows.first.get_by_role("button", name="Dismiss").click()

    page.route(EDITOR, lambda route: route.abort())
    tag_next(page, "offline")
    expect(rows.nth(1).get_by_role("alert")).to_contain_text("“offline” is not confirmed")
    page.unroute(EDITOR)
    page.get_by_role("button", name="Try again").click()
    expect(rows.nth(1).locator(".chip:visible", has_text="offline")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_arrow_keys_reach_what_was_typed_while_completions_are_late(site, open_page):
    page, held = open_page(site, routed=True), []
    page.goto("/?q=emma")
    page.keyboard.type("jtp")
    options = page.locator(".tag-editor").get_by_role("option")
    expect(options.filter(has_text="politics")).to_be_visible()
    page.route(lambda url: url.endswith("q=ph"), lambda route: held.append(route))
    page.keyboard.type("h")
    page.keyboard.press("ArrowDown")
    reached = page.locator(".tag-editor [aria-selected=true]")
    expect(reached).to_contain_text("philosophy")

    reached.evaluate("option => option.classList.add('early')")
    eventually(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    expect(page.locator(".early")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Remove philosophy")).to_be_visible()
