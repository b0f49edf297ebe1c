from playwright.sync_api import expect


def test_merging_nesting_and_bulk_tagging_then_undoing_each(site, open_page):
    site.add_books([{"title": "Ubik", "tags": ["sci-fi"]}, {"title": "Hyperion", "tags": ["scifi"]}])
    before = site.books()
    page = open_page(site)
    page.goto("/tags/tidy/")
    page.get_by_label("Merge scifi into sci-fi").click()
    page.goto("/tags/?q=sci-")
    page.get_by_label("About sci-fi").click()
    page.get_by_label("New name").fill("Science Fiction")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator("#aliases .chip span")).to_have_text(["sci-fi", "scifi"])

    page.get_by_label("A broader tag").fill("speculative")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="speculative 18").click()
    page.get_by_role("link", name="18 books").click()
    page.get_by_text("More", exact=True).click()
    page.get_by_role("link", name="Edit all these books").click()
    page.get_by_label("Tags to add").fill("classic")
    page.get_by_role("button", name="See how many will change").click()
    expect(page.get_by_text("14 books will change")).to_be_visible()
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#messages")).to_contain_text("Undid: Added “classic” to 14 books")

    page.locator(".masthead summary").click()
    page.get_by_role("link", name="History").click()
    for summary in ("Nested", "Merged “sci-fi”", "Merged “scifi”"):
        page.locator(".changes > li", has_text=summary).get_by_role("button", name="Undo").click()
        expect(page.locator("#messages")).to_contain_text(f"Undid: {summary}")
    assert site.books() == before


def test_searching_moving_selecting_tagging_undoing_and_picking_by_keyboard(site, open_page):
    page = open_page(site)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("/author:austen\n")
    page.wait_for_url("**/?q=author*")
    page.keyboard.type("jjkx")
    expect(page.get_by_label("Select Emma")).to_be_checked()
    page.keyboard.press("t")
    expect(page.get_by_label("Add a tag")).to_be_focused()
    page.keyboard.type("jurk\n")
    expect(page.get_by_label("Remove jurk")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Add a tag")).to_be_hidden()
    with page.expect_navigation():
        page.keyboard.press("u")
    expect(page.locator("#messages")).to_contain_text("Undid: Added “jurk” to “Emma”")
    page.keyboard.press("r")
    expect(page.locator(".authors")).to_have_text("Jane Austen")
