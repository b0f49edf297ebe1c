from playwright.sync_api import expect

from tests.browser.test_cleaning import check_accessible


def test_sorting_tags_into_a_new_group_on_a_phone_and_making_one_private(site, open_page):
    site.add_books([{"title": "Ubik", "tags": ["attic", "study"]}])
    page = open_page(site, viewport={"width": 360, "height": 720})
    page.goto("/tags/groups/")
    for tag in ("attic", "study"):
        page.locator(f"[name=tag][value={tag}]").check()
    check_accessible(page)
    page.get_by_label("A new group").fill("Place")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Place 2").click()
    page.get_by_label("One per book").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#messages")).to_contain_text("Changed the group")
    page.goto("/tags/tidy/")
    page.get_by_role("button", name="Keep study").click()
    expect(page.locator("#messages")).to_contain_text("Removed “attic” from “Ubik”")
    page.goto("/tag/?name=study")
    page.get_by_role("button", name="Make private").click()
    expect(page.get_by_text("Only you see this tag")).to_be_visible()
