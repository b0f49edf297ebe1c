from playwright.sync_api import expect

from tests.support.hub import serving


def test_one_click_fetches_the_model_and_the_page_follows_until_every_book_is_read(install, open_page, model_folder):
    with serving(model_folder) as hub:
        site = install(HF_ENDPOINT=hub.url)
        site.add_books([{"title": "Emma"}, {"title": "Dune"}])
        site.add_owner()
        site.serve()
        page = open_page(site)
        page.goto("/model/")
        hub.open.clear()
        page.get_by_role("button", name="Fetch the model").click()
        expect(page.locator("#model-status")).to_contain_text("Fetching the sentence model")
        page.evaluate("document.querySelector('h1').dataset.untouched = 'yes'")
        hub.open.set()
        expect(page.locator("#model-status")).to_contain_text("Every book has been read", timeout=60_000)
        expect(page.locator("h1")).to_have_attribute("data-untouched", "yes")
