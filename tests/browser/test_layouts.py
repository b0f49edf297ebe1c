from playwright.sync_api import expect

from tests.browser.test_people_and_covers import PHONE, check_accessible
from tests.support.open_library import OpenLibrary, hang, work

TAGS = [f"a long heading number {number:02}" for number in range(12)]


def choose(page, layout):
    button = page.get_by_role("group", name="Layout").get_by_role("button", name=layout)
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    page.wait_for_load_state()


def test_the_grid_and_the_table_are_ticked_marked_and_tagged_like_the_list(site, open_page):
    page, phone = open_page(site), open_page(site, **PHONE)
    for layout, title in (("Grid", "Emma"), ("Table", "Dune")):
        page.goto(f"/?q=title:{title}")
        choose(page, layout)
        phone.goto(f"/?q=title:{title}")
        check_accessible(page)
        check_accessible(phone)
        row = page.locator(".books > li")
        row.hover()
        row.get_by_role("button", name="Set status").click()
        row.get_by_role("button", name="Paused").click()
        expect(row.locator(".marked")).to_contain_text("as “Paused”")
        row.locator(".title").focus()
        page.keyboard.type("x4")
        expect(row.get_by_role("checkbox")).to_be_checked()
        expect(row.locator(".marked")).to_contain_text("4 out of 5")
        expect(phone.locator(".books .rating:visible")).to_have_text("★ 4")
        page.keyboard.press("t")
        expect(row.get_by_label("Add a tag")).to_be_focused()
        page.keyboard.type("fresh\n")
        expect(row.get_by_label("Remove fresh")).to_be_visible()


def test_a_long_list_of_tags_leads_on_without_javascript_and_stays_whole_once_edited(installation, open_page):
    installation.add_books([{"title": "Many", "tags": TAGS}])
    installation.add_owner()
    installation.serve()
    plain, page = open_page(installation, java_script_enabled=False), open_page(installation)
    expect(plain.locator(".books .chip:visible")).to_have_text(TAGS[:2])
    plain.get_by_text("10 more").click()
    expect(plain.locator("#tags .chip a")).to_have_text(TAGS)

    page.locator(".books").get_by_role("link", name="Edit tags").click()
    page.keyboard.type("my:last\n")
    page.keyboard.press("Escape")
    expect(page.locator("#facets")).to_contain_text("last")
    expect(page.locator(".books .chip:visible")).to_have_text([*TAGS, "last"])


def test_a_phone_shows_five_books_on_its_first_screen(site, open_page):
    page = open_page(site, **PHONE)
    page.goto("/books/1/")
    with page.expect_response("**/books/mark/"):
        page.get_by_role("button", name="Reading").tap()
    for width in (360, 320):
        page.set_viewport_size({"width": width, "height": 740})
        for address in ("/", "/?q=the", "/?q=tag:classic -tag:horror"):
            page.goto(address)
            expect(page.locator(".books > li").nth(4)).to_be_in_viewport(ratio=0.99)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator(".status").nth(4).tap()
    expect(page.locator(":popover-open")).to_be_in_viewport(ratio=0.99)
    check_accessible(page)


def test_a_grid_works_while_its_covers_are_awaited_and_then_shows_them(install, open_page):
    titles = [
        "Dune",
        "Emma",
        "Ubik",
        "Kim",
        "Beloved",
        "Rebecca",
        "Dracula",
        "Ulysses",
    ]  # more than a browser's connections
    works = [work(title, "Ann Lee", cover_i=number) for number, title in enumerate(titles, 1)]
    with OpenLibrary(works) as open_library:
        site = install(**open_library.environment)
        site.add_books([{"title": title, "authors": ["Ann Lee"]} for title in titles])
        site.run("look_up")
        site.add_owner()
        site.serve()
        open_library.faults.append(lambda request: (hang(request), request.do_GET()))
        page = open_page(site)
        choose(page, "Grid")
        page.get_by_label("Select Kim").check()
        page.keyboard.press("w")
        expect(page.locator(".marked")).to_contain_text("as “To read”")
        open_library.released.set()
        expect(page.locator(".books img")).to_have_count(len(titles))
        for image in page.locator(".books img").all():
            expect(image).to_have_js_property("naturalWidth", 180)
