from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.catalogue import json_lines
from tests.support.installation import eventually

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_dropping_a_file_mapping_its_columns_and_exporting_the_result(site, open_page):
    page = open_page(site)
    page.locator(".masthead summary").click()
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Import").click()
    page.wait_for_url("/import/")
    page.evaluate(DROP, ["mine.csv", "Ding;Worum;ISBN;Kiste\nMomo;Zeit/Kinder;123;A1\nKrabat;Magie;;B2\n"])
    expect(page.get_by_role("alert")).to_contain_text("no title column")
    page.get_by_label("Ding", exact=True).select_option("title")
    page.get_by_label("Worum", exact=True).select_option("tags")
    expect(page.get_by_label("ISBN", exact=True)).to_have_value("isbn")
    page.get_by_label("Tag separator").fill("/")
    page.keyboard.press("Enter")
    expect(page.locator(".figures dd")).to_have_text(["2", "0", "0"])
    expect(page.locator(".sample .chip")).to_have_text(["Zeit", "Kinder", "Magie"])
    expect(page.get_by_label("Problems by row")).to_contain_text("Row 2: “123” is not a valid ISBN")
    expect(page.get_by_label("Kiste", exact=True)).to_have_value("extra")
    assert site.books("momo") == []
    page.wait_for_load_state()

    page.get_by_role("button", name="Import").click()
    expect(page.locator(".books .title")).to_have_text(["Krabat", "Momo"])
    page.get_by_text("More", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    assert Path(download.value.path()).read_text().count("\n") == 3
    page.go_back()
    expect(page.get_by_role("link", name="See the books")).to_be_visible()


def test_an_import_carries_on_without_its_tab_while_others_tag(site, open_page, tmp_path):
    (path := tmp_path / "many.jsonl").write_text(
        json_lines(*({"title": f"B{n}", "tags": ["many"]} for n in range(15_000)))
    )
    page, other = open_page(site), open_page(site)
    other.goto("/books/1/")
    page.goto("/import/")
    page.locator("#file").set_input_files(path)
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#progress")).to_contain_text("of 15,000 rows")
    page.close()
    other.get_by_label("Add a tag").fill("meanwhile")
    other.keyboard.press("Enter")
    expect(other.get_by_label("Remove meanwhile")).to_be_visible()
    eventually(lambda: site.redis().scard("tag:many") == 15_000, 120)


def test_only_the_previewed_mapping_is_imported_without_javascript_or_from_a_stale_tab(site, open_page):
    page = open_page(site, java_script_enabled=False)

    def wait_for(selector):
        eventually(lambda: page.goto(address) and page.locator(selector).count())

    page.goto("/import/")
    content = b"Title,Tags,Other\nMomo,time,grey\n"
    page.locator("#file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Preview").click()
    address = page.url
    wait_for(".sample")
    stale = page.context.new_page()
    stale.goto(address)

    page.get_by_label("Other", exact=True).select_option("tags")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was imported")
    page.get_by_role("button", name="Update the preview").click()
    wait_for(".sample")
    stale.get_by_label("Other", exact=True).select_option("tags")  # The right settings, under the wrong preview.
    stale.get_by_role("button", name="Import").click()
    expect(stale.get_by_role("alert")).to_contain_text("Nothing was imported")

    page.get_by_role("button", name="Import").click()
    wait_for("text=See the books")
    assert [book["tags"] for book in site.books("momo")] == [["grey", "time"]]


def test_stopping_an_import_shows_what_it_saved_with_an_undo(site, open_page, tmp_path):
    (path := tmp_path / "many.jsonl").write_text(json_lines(*({"title": f"B{n}"} for n in range(5000))))
    page = open_page(site, routed=True)
    page.goto("/import/")
    page.locator("#file").set_input_files(path)
    import_button = page.get_by_role("button", name="Import")
    expect(import_button).to_be_visible(timeout=120_000)
    # The page cannot follow the import, so Stop stays however soon that ends.
    page.route(page.url.partition("?")[0], lambda r: r.abort() if r.request.resource_type == "fetch" else r.continue_())
    import_button.click()
    eventually(lambda: page.request.get("/books/101/").ok)
    page.get_by_role("button", name="Stop").click()
    saved = f"{len(site.books()) - 100:,} books"
    expect(page.locator("#messages")).to_contain_text(f"with {saved} saved")
    expect(page.locator("h1")).to_have_text(saved)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#messages")).to_contain_text("Undid: Imported many.jsonl")
    assert len(site.books()) == 100


def test_the_preview_fits_a_phone_with_its_button_first_and_a_change_must_be_previewed(site, open_page):
    page = open_page(site, viewport={"width": 360, "height": 740})
    page.goto("/import/")
    content = f"Title,Author,Rating,{'Long' * 40}\n{'Misérables' * 30},Victor Hugo,4,{'x' * 300}\n".encode()
    page.locator("#file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    import_button = page.get_by_role("button", name="Import")
    expect(import_button).to_be_in_viewport(ratio=1)
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len({link.bounding_box()["y"] for link in page.locator(".masthead nav > a").all()}) == 1
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []

    page.get_by_label("Rating scale").select_option("10")
    expect(import_button).to_be_disabled()
    page.get_by_label("Tag separator").press("Enter")
    expect(page.locator(".sample .reading")).to_contain_text("★ 2")
    expect(import_button).to_be_enabled()


def test_a_newer_export_is_previewed_and_a_book_that_left_it_is_deleted(site, open_page):
    page = open_page(site)

    def preview(name, rows):
        page.goto("/import/")
        page.evaluate(DROP, [name, "Book Id,Title,Exclusive Shelf,My Rating,Bookshelves\n" + rows])

    preview("may.csv", "1,Momo,read,3,time\n2,Krabat,read,4,\n")
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".books .title")).to_have_count(2)
    preview("june.csv", "1,Momo,read,5,\n")
    expect(page.get_by_text("Compared with “may.csv”")).to_be_visible()
    expect(page.locator(".consequences > li")).to_contain_text(
        ["Tags taken away from 1 book", "Rating changed on 1 book", "1 book no longer in the file"]
    )
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".books .title")).to_have_text(["Momo"])

    page.goto("/import/")
    page.get_by_role("link", name="1 book no longer in it").click()
    page.get_by_label("Select Krabat").check()
    page.get_by_role("button", name="Tag or delete").click()
    page.get_by_role("button", name="Delete these books").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("No book that has left this source is still here.")).to_be_visible()


def test_the_preview_sends_a_column_to_a_new_group_and_offers_a_choice_about_shelves(site, open_page):
    page = open_page(site)
    page.goto("/import/")
    rows = "Book Id,Title,Exclusive Shelf,Bookshelves,Binding,Private Notes\n71,Momo,read,favorites,Hardcover,hush\n"
    page.evaluate(DROP, ["goodreads.csv", rows])
    expect(page.get_by_label("Private Notes", exact=True)).to_have_value("private_note")
    page.get_by_label("Binding", exact=True).select_option(label="Binding (new group)")
    page.get_by_role("link", name="Keep them private").click()
    page.locator("#id_shelves").select_option("private")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_role("link", name="Share them")).to_be_visible()
    expect(page.get_by_text("Tags sorted into Binding")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Import").click()
    expect(page.locator(".books .title")).to_have_text(["Momo"])
    page.goto("/?q=group:Binding my:favorites -tag:favorites")
    expect(page.locator(".books .title")).to_have_text(["Momo"])
