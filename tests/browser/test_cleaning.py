from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def check_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_merging_tags_ticked_in_two_searches_then_splitting_a_whole_search_on_a_phone(site, open_page):
    site.add_books([{"title": "Ubik", "tags": ["Mars -- Fiction", "Moon -- Fiction", "spooky"]}])
    page = open_page(site, viewport={"width": 360, "height": 720})
    for tag in ("spooky", "gothic"):
        page.goto(f"/tags/?q={tag}")
        page.get_by_label(f"Select {tag}", exact=True).check()
    expect(page.get_by_text("2 selected (1 on other pages)")).to_be_visible()
    check_accessible(page)
    page.get_by_role("button", name="Merge").click()
    page.get_by_label("Merge into").fill("eerie")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#messages")).to_contain_text("into “eerie”")

    page.goto("/tags/?q=-- fiction")
    expect(page.get_by_text("0 selected")).to_be_visible()
    page.get_by_label("All 2 that match").check()
    page.get_by_role("button", name="Split").click()
    expect(page.get_by_text("1 book will change")).to_be_visible()
    page.wait_for_load_state()
    check_accessible(page)
    page.get_by_role("button", name="Split").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#messages")).to_contain_text("Undid: Split")


def test_deleting_a_tag_from_its_own_page_names_the_shelf_that_it_empties(site, open_page):
    page = open_page(site, viewport={"width": 360, "height": 720})
    page.goto("/?q=tag:gothic")
    token = page.locator("[name=csrfmiddlewaretoken]").first.input_value()
    page.request.post("/shelves/save/", form={"name": "Dark", "q": "tag:gothic", "csrfmiddlewaretoken": token})
    page.goto("/tag/?name=gothic")
    page.get_by_role("button", name="Delete…").click()
    expect(page.get_by_text("Check the shelf “Dark”")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#messages")).to_contain_text("Deleted the tag “gothic”")
