import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def test_offers_lead_to_an_author_and_to_a_book(site, open_page):
    page = open_page(site, viewport={"width": 360, "height": 700}, has_touch=True)
    page.goto("/")
    box = page.get_by_role("combobox", name="Search books")
    box.fill("jane aus")
    expect(page.get_by_role("group", name="Authors").get_by_role("option")).to_have_text(["Jane Austen"])
    findings = Axe().run(page).response["violations"]
    assert [each["id"] for each in findings if each["impact"] in ("serious", "critical")] == []
    box.press("ArrowDown")
    expect(page.get_by_role("option", selected=True).first).to_have_text("Jane Austen")
    box.press("Enter")
    expect(page).to_have_url(re.compile(r"q=author%3A%3D%22Jane\+Austen%22"))

    box.fill("frankenst")
    page.get_by_role("group", name="Books").get_by_role("option", name="Frankenstein").tap()
    expect(page.locator("h1")).to_contain_text("Frankenstein")


def test_a_tag_has_its_count_only_where_it_would_be_the_whole_search(site, open_page):
    page = open_page(site)
    page.goto("/")
    box = page.get_by_role("combobox", name="Search books")
    tag = page.get_by_role("group", name="Tags").get_by_role("option", name="gothic")
    box.fill("goth")
    expect(tag).to_have_text(re.compile(r"^gothic\d+$"))
    box.fill("year:..1850 goth")
    expect(tag).to_have_text("gothic")
    tag.click()
    expect(page).to_have_url(re.compile(r"q=year%3A..1850\+tag%3Agothic"))
