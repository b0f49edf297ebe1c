import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.installation import eventually
from tests.support.open_library import OpenLibrary, answer, work
from tests.support.pictures import barcode_photo

DUNE, HOBBIT, EMMA = "9780441172719", "9780547928227", "9780141439587"
WORKS = [
    work("Dune", "Frank Herbert", isbn=[DUNE]),
    work("The Hobbit", "J. R. R. Tolkien", isbn=[HOBBIT], subject=["Fantasy"], cover_i=7),
    work("Emma", "Jane Austen", isbn=[EMMA]),
]


@pytest.fixture
def open_library():
    with OpenLibrary(WORKS) as stand_in:
        yield stand_in


@pytest.fixture
def page(install, open_page, open_library):
    site = install(**open_library.environment)
    site.add_books([{"title": "Ubik"}])
    site.add_owner()
    site.serve()
    return open_page(site, routed=True)


def open_the_form(page):
    page.get_by_role("link", name="Add a book").click()
    expect(page.locator("#scan.scripted .tag-field")).to_be_visible()


def test_a_photographed_barcode_becomes_a_tagged_book(page):
    open_the_form(page)
    page.get_by_label("Tags for every book").fill("attic")
    photo = {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": barcode_photo(HOBBIT, tilt=25)}
    page.get_by_label("Photograph a barcode").set_input_files(photo)
    expect(page.locator(".scanned h2")).to_have_text("The Hobbit")
    expect(page.locator(".scanned img")).to_have_js_property("naturalWidth", 180)
    page.get_by_role("button", name="Add fantasy").click()
    expect(page.locator(".scanned .chip")).to_have_text(["attic", "fantasy"])
    expect(page.get_by_label("ISBN or title")).to_be_focused()

    page.get_by_label("ISBN or title").fill("emma")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Add this")).to_be_visible()
    assert Axe().run(page).response["violations"] == []
    page.get_by_role("button", name="Add this").click()
    expect(page.locator(".scanned h2")).to_have_text(["Emma", "The Hobbit"])
    page.get_by_role("button", name="Undo").first.click()
    expect(page.locator(".scanned h2")).to_have_text(["The Hobbit"])
    page.goto("/?q=tag:attic tag:fantasy")
    expect(page.locator(".books .title")).to_have_text(["The Hobbit"])


def test_a_pasted_list_shows_its_books_as_they_are_filled_and_a_look_up_that_fails(page, open_library):
    def paste(isbns):
        page.get_by_text("A list of ISBNs").click()
        page.get_by_label("Paste up to").fill(isbns)
        page.get_by_role("button", name="Add the list").click()

    open_the_form(page)
    paste(f"{DUNE} {HOBBIT}")
    expect(page.locator(".scanned h2")).to_have_text(["Dune", "The Hobbit"])
    page.get_by_role("button", name="Add fantasy").click()
    expect(page.locator(".scanned").get_by_role("button", name="Undo")).to_be_visible()

    open_library.faults += [answer(429, Retry_After="86400")] * 10  # The Hobbit's cover may be asked for first.
    paste(EMMA)
    expect(page.locator("#last-list")).to_contain_text("The look-up failed")
    expect(page.locator(".scanned h2")).to_have_text([f"Untitled, ISBN {EMMA}", "Dune", "The Hobbit"])
    assert Axe().run(page).response["violations"] == []


def test_no_scan_is_lost_on_a_slow_or_broken_line(page):
    line, held = {"is_slow": True}, []

    def carry(route):
        held.append(route) if line["is_slow"] and route.request.method == "POST" else route.continue_()

    page.route("**/books/scan/**", carry)
    open_the_form(page)
    page.get_by_label("Tags for every book").focus()  # where a scanner's digits must not become a tag
    for number in (DUNE, "9780441172718", HOBBIT):
        page.keyboard.type(f"{number}\n")
    page.get_by_role("heading", name="Add books").click()
    page.keyboard.type(f"{EMMA}\n")
    expect(page.locator("#unsent-scans li")).to_have_count(4)

    eventually(lambda: page.title() and held)  # Playwright runs `carry` only during its own calls.
    line["is_slow"] = False
    held[0].abort()
    expect(page.locator(".scanned h2 a")).to_have_count(2)
    expect(page.locator("#unsent-scans li")).to_contain_text(["one of its digits is wrong", "cannot be reached"])
    page.reload()
    expect(page.locator(".scanned h2")).to_have_text(["Dune", "Emma", "The Hobbit"])
    page.get_by_role("button", name="Edit").click()
    expect(page.get_by_label("ISBN or title")).to_have_value("9780441172718")
