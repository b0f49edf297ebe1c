from playwright.sync_api import expect

from tests.support.open_library import OpenLibrary, work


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
        expect(page.locator(".subjects")).to_have_text("Deserts")
        expect(page.get_by_alt_text("Cover of Dune")).to_have_js_property("naturalWidth", 180)
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_alt_text("Cover of Dune")).to_have_count(0)
