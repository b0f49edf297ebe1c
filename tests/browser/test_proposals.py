from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.catalogue import json_lines
from tests.support.open_library import OpenLibrary, works_of

SUBJECTS = ["Fantasy fiction", "Poetry", "Philosophy", "Detective and mystery stories"]


def isbn(number):
    digits = f"978000000{number:03}"
    return f"{digits}{-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(digits)) % 10}"


def tag_by_clicks(page, books):
    """Imports bare books, looks them up and adds the proposals. Gives the number of clicks."""
    bare = json_lines(*({name: book.get(name) for name in ("title", "authors", "isbn")} for book in books))
    page.locator(".masthead summary").click()
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Import").click()
    page.wait_for_url("/import/")
    page.locator('[type="file"]').set_input_files(
        {"name": "a.jsonl", "mimeType": "text/plain", "buffer": bare.encode()}
    )
    steps = [
        page.get_by_role("button", name="Import", exact=True),
        page.get_by_role("link", name="Review proposed tags"),
        page.get_by_role("link", name="Look them up"),
        page.get_by_role("button", name=f"Look up {len(books)} books"),
        page.get_by_role("link", name="Review proposed tags"),
        page.get_by_role("button", name="Tag 18 books"),
    ]
    for step in steps:
        step.click()
    expect(page.locator("#messages")).to_contain_text("Added")
    return 2 + len(steps)


def test_bare_books_are_mostly_tagged_in_a_few_clicks_and_undo_takes_it_all_back(install, open_page):
    books = [
        {"title": f"Book {n}", "authors": [f"Writer {n}"], "isbn": isbn(n), "subjects": [SUBJECTS[n % 4]]}
        for n in range(20)
    ]
    with OpenLibrary(works_of(books[:18])) as open_library:
        site = install(**open_library.environment)
        site.add_owner()
        site.serve()
        page = open_page(site)
        assert tag_by_clicks(page, books) <= 15
    expect(page.locator(".share strong")).to_have_text("90%")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".share strong")).to_have_text("0%")
    page.goto("/history/")
    page.locator(".changes > li", has_text="from Open Library").get_by_role("button", name="Undo").click()
    expect(page.locator("#messages")).to_contain_text("Open Library")
    assert [(book["tags"], book["subjects"]) for book in site.books()] == [([], [])] * 20


def test_reviewing_a_tag_on_a_phone_and_by_keyboard(installation, open_page):
    installation.add_books({"title": f"Book {n}", "subjects": SUBJECTS[:1], "description": "Elves."} for n in range(60))
    installation.add_owner()
    installation.serve()
    page = open_page(installation, color_scheme="dark", viewport={"width": 360, "height": 740})

    def check_page():
        page.wait_for_load_state()
        violations = Axe().run(page).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.goto("/proposals/")
    check_page()
    page.get_by_label("Any tag").fill("fantasy")
    page.get_by_role("button", name="Find its books").click()
    page.wait_for_url("**/tag/*")
    page.get_by_role("button", name="Tick none").click()
    expect(page.get_by_role("button", name="Reject all 24")).to_be_visible()
    page.get_by_role("button", name="Tick all").click()
    page.locator(".candidates > li").first.click()
    expect(page.get_by_role("button", name="Accept 23, reject 1")).to_be_in_viewport()
    for key in ("j", "x", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Elves.").nth(1)).to_be_visible()
    expect(page.get_by_role("button", name="Accept all 58 proposed")).to_be_visible()
    check_page()
    page.keyboard.press("a")
    expect(page.locator("#messages")).to_contain_text("to 22 books, and rejected 2")
    page.wait_for_load_state()

    # The late half of a double click.
    page.locator('[value="answer"]').dispatch_event("click", {"detail": 2})
    page.get_by_role("link", name="2 rejected").click()
    page.wait_for_url("**/rejected/*")
    check_page()
    page.keyboard.press("X")
    page.get_by_role("button", name="Take back 2").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("No book is rejected")
    assert len(installation.books("tag:fantasy")) == 22


def test_confirming_a_guess_and_emptying_the_inbox_by_keyboard(installation, open_page):
    potter = [{"title": f"Potter {n}", "series": "Harry Potter", "series_number": n} for n in range(1, 10)]
    others = [{"title": "Odes", "subjects": ["Poetry"]}, {"title": "Zzz"}]
    installation.add_books([*potter, *others])
    installation.add_owner()
    installation.serve()
    page = open_page(installation)
    heading = page.get_by_role("heading", level=1)

    def press(key, then):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(heading).to_have_text(then)

    page.goto("/proposals/")
    page.get_by_role("button", name="Tag 1 book").wait_for()
    page.goto("/books/10/")
    page.get_by_label("Add poetry").click()
    page.locator(".outcome").get_by_role("button", name="Undo").click()
    expect(page.locator("#messages")).to_contain_text("Undid")
    page.goto("/proposals/")
    page.get_by_role("button", name="Tag 1 book").dblclick()
    expect(page.locator("#messages")).to_contain_text("to 1 book")
    page.goto("/books/10/")
    page.get_by_label("Confirm poetry").click()
    expect(page.locator(".outcome")).to_contain_text("Confirmed “poetry”")
    expect(page.get_by_label("poetry, a guess")).to_have_count(0)

    page.goto("/proposals/inbox/")
    press("s", "Harry Potter")
    page.go_back()
    expect(heading).to_have_text("Zzz")
    press("s", "Harry Potter")
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
    page.keyboard.type("jjx")  # Past the tag poetry, to the first book.
    expect(page.get_by_label("Potter 1", exact=True)).not_to_be_checked()
    page.keyboard.type("tfantasy\n")
    press("Enter", "Potter 1")
    assert len(installation.books("tag:fantasy")) == 8
    press("u", "Harry Potter")
