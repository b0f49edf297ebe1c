from playwright.sync_api import expect

from tests.browser.test_people_and_covers import check_accessible


def set_subjects(page, subjects):
    page.goto("/books/1/edit/")
    page.get_by_label("Subjects").fill(subjects)
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("/books/1/")


def test_subjects_are_folded_away_and_stay_open_while_someone_edits_them(site, open_page):
    page, other = open_page(site, viewport={"width": 320, "height": 640}), open_page(site)
    set_subjects(other, "")
    page.goto("/books/1/")
    fold = page.get_by_text("Subjects", exact=True)
    expect(fold).to_be_hidden()
    set_subjects(other, "Whaling")
    expect(fold).to_be_visible()
    expect(page.locator("#subjects")).to_be_hidden()
    fold.click()
    set_subjects(other, "Harpoons")
    expect(page.locator("#subjects").get_by_text("Harpoons")).to_be_visible()
    check_accessible(page)
