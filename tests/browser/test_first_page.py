from playwright.sync_api import expect

from tests.browser.test_people_and_covers import PHONE, check_accessible

COVERS_ON_SCREEN = """covers => new Set(covers.filter((cover) => {
  const { width, right, bottom } = cover.getBoundingClientRect();
  return width && right <= innerWidth && bottom <= innerHeight;
}).map((cover) => cover.href)).size"""


def test_a_strip_comes_and_goes_on_an_open_page_and_leaves_room_for_five_books(site, open_page):
    phone, desk = open_page(site, **PHONE), open_page(site)
    expect(phone.locator(".strips")).to_be_hidden()
    desk.goto("/?sort=-title")
    row = desk.locator(".books > li").first
    row.locator(".title").focus()
    top = row.bounding_box()["y"]
    desk.keyboard.press("c")
    for page in (phone, desk):
        expect(page.locator("#strip-reading h2")).to_have_text("Reading 1")
        check_accessible(page)
    assert abs(row.bounding_box()["y"] - top) < 2
    assert phone.locator("main .jacket").evaluate_all(COVERS_ON_SCREEN) >= 5

    phone.locator(".strips .caption").focus()
    desk.keyboard.press("c")
    expect(phone.locator(".strips")).to_be_hidden()
