import re

from playwright.sync_api import expect


def test_sorting_by_keys_and_finding_a_tag_on_a_phone(site, open_page):
    page = open_page(site, viewport={"width": 360, "height": 640})
    page.goto("/?q=tag:classic")
    expect(page.locator(".books > li").first).to_be_in_viewport()
    page.evaluate("window.isSameLoad = true")

    page.get_by_text("Filters").click()
    page.get_by_label("Find a tag").fill("GOTH")
    expect(page.locator("#facets .include")).to_have_text([re.compile(r"gothic \d+")])
    expect(page).to_have_url(re.compile("tags=GOTH"))

    sorts = page.get_by_label("Sort by")
    sorts.press("ArrowDown")
    sorts.press("ArrowDown")
    expect(sorts).to_have_value("author")
    expect(page.get_by_role("button", name="Sort", exact=True)).to_be_visible()
    assert page.evaluate("window.isSameLoad")
    sorts.press("Enter")
    page.wait_for_url(re.compile("sort=author"))
    sorts.select_option("-year")
    page.wait_for_url(re.compile("sort=-year"))

    page.get_by_label("Search books").fill("author:austen")
    page.get_by_label("Search books").press("Enter")
    page.wait_for_url(re.compile("austen&sort=-year"))
    expect(sorts).to_have_value("-year")
