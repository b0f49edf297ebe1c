import gzip

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect


def test_an_administrator_makes_a_backup_and_downloads_it(site, open_page):
    page = open_page(site, viewport={"width": 320, "height": 700})
    page.locator(".masthead summary").click()
    page.get_by_role("link", name="Backups").click()
    expect(page.get_by_text("There is no backup yet.")).to_be_visible()
    page.get_by_role("button", name="Back up now").dblclick()
    link = page.get_by_role("link", name="Download the backup of")
    expect(link).to_have_count(1)
    expect(page.get_by_role("button", name="Back up now")).to_be_visible()
    expect(page.get_by_text("everyone’s private tags")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    with page.expect_download() as download:
        link.click()
    (saved,) = (site.folder / "backups").iterdir()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == (saved.name, saved.read_bytes())
    assert b"Dracula" in gzip.decompress(saved.read_bytes())
