from urllib.parse import urlsplit

from playwright.sync_api import expect


def add_tag(page, book, tag):
    page.goto(f"/books/{book}/")
    page.get_by_label("Add a tag").fill(tag)
    page.keyboard.press("Enter")
    expect(page.get_by_label(f"Remove {tag}")).to_be_visible()


def test_an_edit_appears_in_another_browser_without_disturbing_it(site, open_page):
    watcher, editor = open_page(site), open_page(site)
    watcher.goto("/?q=tag:england")
    rebecca = watcher.locator(".books > li", has_text="Rebecca")
    watcher.get_by_label("Select Persuasion").check()
    rebecca.get_by_role("link", name="Edit tags").click()
    expect(rebecca.get_by_label("Add a tag")).to_be_focused()
    watcher.keyboard.type("half-typed")
    place = rebecca.bounding_box()["y"]
    assert watcher.evaluate("scrollY") > 0

    add_tag(editor, 59, "england")  # Animal Farm, which sorts far above
    expect(watcher.locator(".books")).to_contain_text("Animal Farm")
    assert abs(rebecca.bounding_box()["y"] - place) < 2
    add_tag(editor, 3, "navy")
    expect(watcher.locator(".books > li", has_text="Persuasion")).to_contain_text("navy")
    add_tag(editor, 85, "cornwall")
    expect(rebecca.get_by_label("Remove cornwall")).to_be_visible()
    expect(rebecca.get_by_label("Add a tag")).to_have_value("half-typed")
    expect(rebecca.get_by_label("Add a tag")).to_be_focused()
    expect(watcher.get_by_label("Select Persuasion")).to_be_checked()


def test_a_row_follows_the_server_whatever_its_markup_and_spares_what_is_in_use(site, open_page):
    page, editor = open_page(site, routed=True), open_page(site)
    page.goto("/?q=persuasion")
    row = page.locator("#book-3")
    page.keyboard.type("jxthalf")

    def with_a_cover(route):
        response = route.fetch()
        html = response.text().replace('<li id="book-3">', '<li id="book-3"><figure>A cover</figure>')
        route.fulfill(response=response, body=html.replace("Select Persuasion", "Select it"))

    page.route("**/?q=persuasion", with_a_cover)
    add_tag(editor, 3, "navy")
    expect(row.locator("> figure:first-child")).to_have_text("A cover")
    expect(row.get_by_label("Select it")).to_be_checked()
    expect(row.locator(":focus")).to_have_value("half")

    page.keyboard.press("Escape")
    chips = row.locator("> div > .chips .chip")
    others = [tag for tag in chips.all_inner_texts() if tag != "navy"]
    chips.get_by_text("navy").focus()
    add_tag(editor, 3, "aaa")
    expect(chips).to_have_text(sorted(["aaa", "navy", *others], key=str.casefold))
    editor.get_by_label("Remove navy").click()
    add_tag(editor, 3, "zzz")
    expect(page.locator("#facets")).to_contain_text("zzz")
    expect(row.locator(":focus")).to_have_text("navy")
    row.locator(".title").focus()
    expect(chips).to_have_text(["aaa", *others, "zzz"])


def test_a_page_that_lost_its_connection_catches_up(site, open_page):
    page = open_page(site)
    page.goto("/tags/?q=meanwhile")
    expect(page.locator("h1")).to_have_text("0 tags")
    site.stop()
    site.add_books([{"title": "Ubik", "tags": ["meanwhile"]}])
    site.serve(urlsplit(site.url).port)
    expect(page.locator("h1")).to_have_text("1 tag")


def test_the_api_reference_loads_from_this_server_alone(site, open_page):
    page, requested = open_page(site, signed_in=False), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/api/docs")
    expect(page.get_by_text("Retag Books")).to_be_visible()
    assert [url for url in requested if not url.startswith((site.url, "data:"))] == []
