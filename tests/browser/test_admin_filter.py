import re

from playwright.sync_api import expect


def test_a_tags_count_is_the_number_of_books_that_it_leads_to(site, open_page):
    page = open_page(site)
    page.goto("/admin/library/book/?tag=england")
    link = page.locator("#changelist-filter").get_by_role("link", name=re.compile(r"^romance \("))
    count = int(re.search(r"\d+", link.inner_text())[0])
    link.click()
    expect(page.locator("#result_list tbody tr")).to_have_count(count)
    with page.expect_navigation():
        page.get_by_role("button", name="Search").click()
    expect(page.locator("#changelist-filter .selected")).to_have_text([f"england ({count})", f"romance ({count})"])
