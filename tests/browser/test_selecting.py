"""Ranges of ticks, and the selection of books."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def test_a_range_of_books_is_selected_trimmed_compared_and_then_forgotten(site, open_page):
    page = open_page(site)
    page.goto("/?q=dune")
    page.get_by_label("Select Dune", exact=True).check()
    page.goto("/?q=-dune")
    boxes, count = page.locator('.books [name="book"]'), page.locator("[data-picked-count]")
    boxes.nth(1).click()
    boxes.nth(21).click(modifiers=["Shift"])
    expect(count).to_have_text("22 selected (1 on other pages)")
    expect(page.get_by_role("button", name="Compare up to 20")).to_be_disabled()
    boxes.nth(4).click(modifiers=["Shift"])
    expect(count).to_have_text("4 selected (1 on other pages)")

    page.get_by_role("button", name="Show", exact=True).click()
    listed = page.locator("#picked-books li")
    expect(listed).to_have_count(4)
    assert Axe().run(page, "#picked").violations_count == 0
    page.get_by_label("Deselect Dune", exact=True).click()
    listed.first.get_by_role("button").click()
    expect(count).to_have_text("2 selected")
    expect(boxes.nth(1)).not_to_be_checked()

    page.goto("/compare/?book=1&book=2&book=3")
    page.goto("/?q=-dune")
    boxes.nth(0).click()
    expect(count).to_have_text("3 selected")
    with page.expect_navigation():
        page.get_by_role("button", name="Compare").click()
    page.go_back()
    expect(page.locator("#picked")).to_be_hidden()
    expect(page.locator(".books :checked")).to_have_count(0)


def test_shift_click_ticks_a_range_of_tags_and_of_proposals(site, open_page):
    page = open_page(site)
    page.goto("/tags/")
    page.locator(".tag-tick input").nth(5).click()
    page.locator(".tag-tick input").nth(2).click(modifiers=["Shift"])
    expect(page.locator("[data-ticked-count]")).to_have_text("4 selected")

    page.goto("/proposals/tag/?name=gothic")
    page.get_by_role("button", name="Tick none").click()
    titles = page.locator(".candidates label.title")
    titles.nth(0).click()
    titles.nth(2).click(modifiers=["Shift"])
    expect(page.locator(".candidates :checked")).to_have_count(3)
