from playwright.sync_api import expect

from tests.support.installation import eventually
from tests.support.language_model import LanguageModel, answer_to
from tests.support.open_library import hang


def test_a_model_is_asked_stopped_and_resumed_and_the_rest_is_pasted(install, open_page):
    tags = {f"Book {number}": "fiction; fantasy" for number in range(40)}
    with LanguageModel(tags) as model:
        site = install(**model.environment)
        site.add_books([{"title": title, "authors": ["Ann Lee"]} for title in [*tags, "Mort"]])
        site.add_owner()
        site.serve()
        model.faults += [None, hang]
        page = open_page(site, permissions=["clipboard-read"])
        page.goto("/proposals/ask/?q=book")
        page.get_by_role("button", name="Ask about 40 books").dblclick()
        expect(page.locator("#progress")).to_contain_text("20 of 40")
        eventually(lambda: not model.faults)
        page.get_by_role("button", name="Stop").click()
        page.get_by_role("button", name="Go on").click()
        expect(page.get_by_text("Kept answers for 40 books.")).to_be_visible()
        assert len(model.questions) == 3

        page.goto("/proposals/ask/")
        page.get_by_role("button", name="Copy the question").click()
        page.keyboard.insert_text(answer_to(page.evaluate("navigator.clipboard.readText()"), {"Mort": "humour"}))
        page.get_by_role("button", name="Keep the answer").click()
        expect(page.get_by_text("Kept answers for 1 book.")).to_be_visible()
        assert page.url.endswith("/proposals/")
