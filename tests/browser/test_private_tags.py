"""Adding a private tag in a list's row, and finding it again."""

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("is_reader", [False, True])
def test_a_private_tag_is_added_in_a_row_completed_and_removed(site, open_page, is_reader):
    if is_reader:
        demote = "Account.objects.update(role=Role.READER)"
        site.run("shell", "-c", f"from library.models import Account, Role; {demote}")
    page = open_page(site)
    page.goto("/?q=title:dune")
    page.keyboard.type("jt")
    box = page.locator(".tag-editor").get_by_role("combobox")
    box.fill("gift ideas" if is_reader else "my:gift ideas")
    expect(page.locator(".tag-note")).to_contain_text("Enter creates a new private tag.")
    box.press("Enter")
    expect(page.locator("#facets .private")).to_have_text("gift ideas")

    page.get_by_label("Search books").fill('my:"gift i')
    page.get_by_role("option", name="my:gift ideas").click()
    expect(page.get_by_label("Search books")).to_have_value('my:"gift ideas"')
    expect(page.locator("#count")).to_have_text("1 book")
    page.locator(".books .title").click()
    expect(page.locator(".tag-group").last).to_contain_text("Private")
    page.get_by_label("Remove my:gift ideas").click()
    expect(page.locator("#tags .private")).to_have_count(0)
