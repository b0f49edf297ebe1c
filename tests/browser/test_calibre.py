from playwright.sync_api import expect

from benchmarks.calibre_server import serving
from tests.support.calibre import IN_AN_ADDRESS, Calibre, make_small_library, needs_calibre


@needs_calibre
def test_calibre_is_followed_and_gets_tags_after_a_preview(install, open_page, tmp_path):
    make_small_library(folder := tmp_path / "Library")
    with serving([folder], "--enable-auth", "--auth-mode", "basic") as port:
        site = install(BOOKTAGS_CALIBRE=f"http://ann:{IN_AN_ADDRESS}@127.0.0.1:{port}/#Library")
        site.add_books([{"title": "Kim", "authors": ["Rudyard Kipling"], "tags": ["India", "adventure"]}])
        site.add_owner()
        site.serve()
        page = open_page(site)
        page.goto("/import/")
        page.get_by_role("link", name="Stay in step with Calibre").click()
        expect(page.get_by_text("The tags of 1 book would be sent.")).to_be_visible()
        page.get_by_label("Genre", exact=True).select_option("#themes")
        page.get_by_role("button", name="Turn sending on").dblclick()
        expect(page.get_by_text("No tags are waiting.")).to_be_visible()
        calibre = Calibre(port, folder, is_basic=True)
        assert (calibre.tags(4), calibre.tags(4, "#themes")) == ({"India"}, {"adventure"})

        calibre.retag(4, ["Spies"])
        page.get_by_role("button", name="Sync now").click()
        expect(page.get_by_text("0 new, 1 updated")).to_be_visible()
        page.goto("/books/1/")
        expect(page.locator("#tags")).to_contain_text("Spies")
        expect(page.get_by_role("link", name="Open in Calibre")).to_be_visible()
        assert "s3cret" not in page.content() + site.output.read_text()
