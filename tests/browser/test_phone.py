"""What only a narrow screen or a home screen shows."""

from playwright.sync_api import expect

from tests.browser.test_people_and_covers import PHONE
from tests.support.installation import PASSWORD

BROKEN_WORDS = """table => [...table.querySelectorAll("th > *")].flatMap(({ firstChild: text }) =>
  [...(text?.data ?? "").matchAll(/\\p{L}+/gu)].filter((word) => {
    const range = new Range();
    range.setStart(text, word.index);
    range.setEnd(text, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(String))"""


def test_a_long_name_menus_and_comparisons_fit_and_the_manifest_is_understood(site, open_page):
    page, name = (
        open_page(site, viewport={"width": 360, "height": 700}),
        "The Wolstenholme family’s library " + "W" * 26,
    )
    page.goto("/name/")
    height = page.locator(".masthead").bounding_box()["height"]
    page.get_by_label("Name of this library").fill(name)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".brand")).to_have_text(name)
    assert page.locator(".masthead").bounding_box()["height"] == height
    manifest = page.context.new_cdp_session(page).send("Page.getAppManifest")
    assert (manifest["errors"], manifest["manifest"]["name"]) == ([], name)

    for address in ("/?q=tag:gothic", "/?q=nosuchword"):
        page.goto(address)
        for menu in page.locator(".menu").all():
            menu.locator("summary").click()
            box = menu.locator("> div").bounding_box()
            assert 0 <= box["x"] <= 360 - box["width"]
            assert 0 <= box["y"] <= 700 - box["height"]
            page.keyboard.press("Escape")

    page.goto("/compare/?" + "&".join(f"book={book}" for book in range(1, 21)))
    assert page.locator("#comparison table").evaluate(BROKEN_WORDS) == []


def test_the_navigation_is_one_short_line_with_nothing_clipped(site, open_page):
    page = open_page(site)
    for width in (320, 360, 600):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator(".masthead").bounding_box()["height"] <= 44
        boxes = [each.bounding_box() for each in page.locator(".brand, .masthead nav > *").all()]
        edges = [edge for box in boxes for edge in (box["x"], box["x"] + box["width"])]
        assert (len(boxes), edges) == (6, sorted(edges))
        assert 0 <= edges[0] < edges[-1] <= width


def test_the_pages_in_the_navigation_fit_the_narrowest_phone(site, open_page):
    page = open_page(site, viewport={"width": 320, "height": 700})
    for address in ("/tags/", "/proposals/", "/books/scan/"):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, address


def test_filters_and_merges_show_their_choices_and_a_scan_puts_the_keyboard_away(site, open_page):
    page = open_page(site, **PHONE)
    page.goto("/?q=nosuchword")
    expect(page.get_by_text("Search tips")).to_be_visible()
    expect(page.get_by_text("Filters")).to_be_hidden()

    page.goto("/")
    page.get_by_text("Filters").click()
    author = page.locator("#more-facets ul").first.locator("li").last.bounding_box()
    assert author["x"] + author["width"] <= page.viewport_size["width"]

    page.goto("/books/merge/?book=1&book=2&book=3")
    expect(page.get_by_role("button", name="Keep this one").nth(1)).to_be_in_viewport(ratio=0.9)

    page.goto("/books/scan/")
    expect(page.locator("#scan.scripted")).to_be_visible()
    page.locator("#typed").fill("9780441172718")
    page.keyboard.press("Enter")
    expect(page.locator("#unsent-scans")).to_contain_text("one of its digits is wrong")
    expect(page.locator("#typed")).not_to_be_focused()


def test_a_session_that_ends_under_an_open_page_offers_the_way_back(site, open_page):
    page = open_page(site)
    page.goto("/books/1/?pick=dune")
    page.context.clear_cookies(name="sessionid")
    page.get_by_label("Add a tag").fill("late")
    page.keyboard.press("Enter")
    with page.expect_navigation():
        page.locator("#signed-out").get_by_role("link", name="Sign in").click()
    page.get_by_label("Username").fill("owner")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page).to_have_url("/books/1/?pick=dune")


def test_a_visitor_sees_sign_in_beside_the_menu_where_there_is_room(install, open_page):
    public = install(BOOKTAGS_PUBLIC="true")
    public.add_owner()
    public.serve()
    page = open_page(public, signed_in=False)
    page.goto("/tags/")
    sign_in = page.get_by_role("link", name="Sign in")
    for width, shown in ((320, 0), (480, 1), (680, 1), (1200, 1)):
        page.set_viewport_size({"width": width, "height": 700})
        expect(sign_in).to_have_count(shown)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    sign_in.click()
    expect(page.locator("[name=next]")).to_have_value("/tags/")


def test_an_invitation_s_role_is_shown_whole(site, open_page):
    page = open_page(site, viewport={"width": 320, "height": 700})
    page.goto("/accounts/")
    menu = page.get_by_label("Role")
    shown = menu.bounding_box()["width"]
    menu.evaluate("menu => Object.assign(menu.style, {flex: 'none', width: 'auto'})")
    assert shown >= menu.bounding_box()["width"]
