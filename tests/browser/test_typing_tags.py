"""Tab, new tags and splitting, in the editor and in a form's field."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


@pytest.mark.parametrize("place", ["editor", "form"])
def test_tab_completes_a_new_tag_is_announced_and_commas_split_only_if_asked(site, open_page, place):
    page = open_page(site)
    if place == "editor":
        page.goto("/?q=title:dune")
        page.keyboard.type("jt")
    else:
        page.goto("/books/add/")
        page.locator("#id_tags").focus()
    field = page.locator(".tag-editor, .tag-field")
    box, note = field.get_by_role("combobox"), field.locator(".tag-note")

    def chip(name):
        return field.get_by_label(f"Remove {name}", exact=True)

    box.fill("goth")
    expect(note).to_contain_text("Enter creates a new tag.Tab completes “gothic”.")
    box.press("Tab")
    expect(box).to_have_value("gothic")
    expect(note).to_contain_text("Enter adds “gothic”.")
    box.press("Tab")
    expect(box).not_to_be_focused()
    expect(chip("gothic")).to_have_count(0)
    box.press("Enter")
    expect(chip("gothic")).to_be_visible()
    expect(note).to_be_hidden()

    box.fill("orror")  # The middle of a word is completed only once the arrows have reached it.
    expect(field.get_by_role("option", name="horror")).to_be_visible()
    expect(note).not_to_contain_text("Tab")
    box.press("ArrowDown")
    box.press("Tab")
    expect(box).to_have_value("horror")

    box.fill("america, novella")
    assert Axe().run(page, ".tag-note").violations_count == 0
    field.get_by_role("button", name="Split into “america” and “novella”").click()
    expect(chip("america")).to_be_visible()
    expect(chip("novella")).to_be_visible()
    box.fill("Paris, Texas")
    box.press("Enter")
    expect(chip("Paris, Texas")).to_be_visible()
