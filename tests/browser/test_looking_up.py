from playwright.sync_api import expect

from tests.support.installation import eventually
from tests.support.open_library import OpenLibrary, hang, work


def test_a_book_is_looked_up_from_its_page_and_its_cover_appears(install, open_page):
    with OpenLibrary([work("Dune", "Frank Herbert", subject=["Deserts"], cover_i=7)]) as open_library:
        site = install(**open_library.environment)
        site.add_books([{"title": "Dune", "authors": ["Frank Herbert"]}])
        site.add_owner()
        site.serve()
        page = open_page(site)
        page.goto("/books/1/")
        page.get_by_role("link", name="Look up").click()
        page.get_by_role("button", name="Look up 1 book").click()
        page.get_by_text("Subjects", exact=True).click()
        expect(page.locator(".subjects")).to_have_text("Deserts", use_inner_text=True)
        expect(page.get_by_alt_text("Cover of Dune")).to_have_js_property("naturalWidth", 180)
        expect(page.get_by_role("link", name="Open Library")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_alt_text("Cover of Dune")).to_have_count(0)


def test_a_stopped_look_up_is_found_again_and_undone_whole(install, open_page):
    titles = [f"Book {number}" for number in range(60)]
    with OpenLibrary([work(title, "Ann Lee", subject=["Sand"]) for title in titles]) as open_library:
        site = install(**open_library.environment)
        site.add_books([{"title": title, "authors": ["Ann Lee"]} for title in titles])
        site.add_owner()
        site.serve()
        open_library.faults += [None] * 5 + [hang]
        page = open_page(site)
        page.goto("/look-up/?q=")
        page.get_by_role("button", name="Look up 60 books").click()
        expect(page.locator("#progress")).to_contain_text("50 of 60")
        eventually(lambda: not open_library.faults)
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("button", name="Go on")).to_be_visible()
        page.locator(".masthead summary").click()
        page.get_by_role("link", name="History").click()
        page.get_by_role("link", name="See it, or go on").click()
        page.get_by_role("button", name="Go on").click()
        expect(page.locator(".lead")).to_have_text("60 filled in.")
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("Undid: Filled in 60 books")).to_be_visible()
