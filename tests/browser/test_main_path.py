import re

from playwright.sync_api import expect

from tests.support.installation import PASSWORD
from tests.support.redis_server import RedisServer


def test_from_first_start_to_tagging_comparing_and_the_admin(installation, open_page):
    installation.serve()
    page = open_page(installation, signed_in=False)
    page.goto(re.search(r"http://\S+/setup/\S+", installation.output.read_text())[0])
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("button", name="Load the demo").click()
    expect(page.locator("h1")).to_have_text("100 books")
    expect(page.locator("#messages").get_by_role("button", name="Undo")).to_be_visible()

    page.get_by_label("Search books").press_sequentially("ce fi")
    page.get_by_role("option", name="science fiction").click()
    page.locator("#facets").get_by_role("link", name="space 5").click()
    expect(page.locator("h1")).to_have_text("5 books")

    dune = page.locator(".books > li", has_text="Dune")
    dune.get_by_role("link", name="Edit tags").press("Enter")
    expect(dune.get_by_label("Add a tag")).to_be_focused()
    page.keyboard.type("Sand, worms\nphilo")
    expect(page.get_by_role("option", name="philosophy")).to_be_visible()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(dune.get_by_label("Remove philosophy")).to_be_visible()
    dune.get_by_label("Remove politics").press("Enter")
    expect(dune.get_by_label("Remove politics")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(dune.locator(".chip:visible")).to_have_text(
        ["adventure", "philosophy", "Sand, worms", "science fiction", "space"]
    )
    expect(page.locator("#facets")).to_contain_text("Sand, worms")

    page.get_by_label("Select Dune").check()
    page.goto("/?q=solaris")
    page.get_by_label("Select Solaris").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#shared .chip")).to_have_text(["philosophy", "science fiction", "space"])

    page.goto("/?q=austen")
    page.get_by_role("link", name="Random pick").click()
    expect(page.locator(".authors")).to_have_text("Jane Austen")
    first = page.locator("h1").inner_text()
    page.get_by_role("link", name="Another one").click()
    expect(page.locator("h1")).not_to_have_text(first)

    page.goto("/admin/library/book/?q=dune")
    page.get_by_role("link", name="Dune", exact=True).click()
    page.get_by_label("Remove adventure").click()
    page.get_by_label("Tags:").fill("typed but not entered")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("td.field-tag_names")).to_have_text(
        "philosophy · Sand, worms · science fiction · space · typed but not entered"
    )


def test_the_pages_work_without_javascript(site, open_page):
    page = open_page(site, java_script_enabled=False)
    page.get_by_role("link", name="Add a book").click()
    page.get_by_role("link", name="Add one by hand").click()
    page.get_by_label("Title", exact=True).fill("Zazie")
    page.get_by_label("Tags").fill("france\nmetro")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("Add a tag").fill("humour")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_label("Remove metro").click()
    expect(page.locator("#tags .chip a")).to_have_text(["humour", "france"])
    page.get_by_role("link", name="france").first.click()
    page.get_by_label("Sort by").select_option("-title")
    page.get_by_role("button", name="Sort").click()
    expect(page.locator(".books .title").first).to_have_text("Zazie")
    page.get_by_label("Select Zazie").check()
    page.get_by_label("Select Madame Bovary").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#shared .chip")).to_have_text(["france"])


def test_what_was_typed_survives_redis_being_down(install, open_page, tmp_path):
    with RedisServer(tmp_path / "redis") as redis:
        installation = install(REDIS_URL=redis.url)
        installation.add_owner()
        installation.serve()
        page = open_page(installation)
        page.goto("/books/add/")
        page.get_by_label("Title").fill("Dune")
        page.get_by_label("Notes").fill("Hours of thought")
        redis.kill()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_label("Notes")).to_have_value("Hours of thought")
        redis.start()
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".notes")).to_have_text("Hours of thought")

        redis.kill()
        page.get_by_label("Add a tag").fill("sand")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Redis is not answering")
        expect(page.get_by_label("Add a tag")).to_have_value("sand")
