"""Open pages while someone else deletes what they show."""

from playwright.sync_api import expect


def delete(page, query):
    page.goto(f"/bulk/?{query}")
    page.get_by_role("button", name="Delete these books").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator("#messages")).to_contain_text("Deleted")


def test_a_list_drops_deleted_books_however_it_held_on_to_them(site, open_page):
    page, other = open_page(site), open_page(site)
    page.goto("/?q=dune")
    page.get_by_label("Select Dune").check()
    page.goto("/?q=tag:england")
    rows = page.locator(".books > li")
    ticked, edited, focused, retagged = (rows.nth(n).get_attribute("id").removeprefix("book-") for n in range(4))
    page.locator(f"#book-{retagged}").get_by_text("Edit tags").click()
    page.get_by_label("Remove england").click()
    expect(page.locator(".outcome")).to_contain_text("Removed")
    page.keyboard.press("Escape")
    page.keyboard.type("kkkxjtnew\n")
    expect(page.get_by_label("Remove new")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("jthalf")
    expect(page.locator("[data-picked-count]")).to_have_text("2 selected (1 on other pages)")

    delete(other, f"book={ticked}&book={edited}&book={focused}")
    expect(page.locator(f"#book-{ticked}, #book-{edited}")).to_have_count(0)
    expect(page.locator("[data-picked-count]")).to_have_text("1 selected (1 on other pages)")
    expect(page.locator(f"#book-{focused}")).to_contain_class("deleted")
    expect(page.locator(":focus")).to_have_value("half")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    expect(page.locator(f"#book-{focused}")).to_have_count(0)
    expect(page.locator(f"#book-{retagged} .title")).to_be_focused()

    page.goto("/tags/")
    delete(other, "q=dune")
    page.goto("/")
    expect(page.locator("#picked")).to_be_hidden()
    delete(other, "q=")
    expect(page.locator("h1")).to_have_text("No books yet")


def test_a_books_page_and_a_comparison_say_that_it_has_gone_until_it_is_back(site, open_page):
    book, comparison, neighbour, other = (open_page(site) for _ in range(4))
    neighbour.goto("/books/1/")
    similar = neighbour.locator("#similar .title").first
    address = similar.get_attribute("href")
    number = address.split("/")[2]
    similar.focus()
    book.goto(address)
    comparison.goto(f"/compare/?book=1&book={number}")
    parts = [(book, "h1"), (book, ".add-tag"), (comparison, "#comparison")]

    delete(other, f"book={number}")
    for page, part in parts:
        expect(page.get_by_role("alert")).to_contain_text("deleted")
        expect(page.locator(part)).to_be_hidden()
    expect(neighbour.locator(f'#similar [href="{address}"]')).to_have_count(0)

    other.get_by_role("button", name="Undo").click()
    for page, part in parts:
        expect(page.locator(part)).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
