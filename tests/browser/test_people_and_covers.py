from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.installation import PASSWORD
from tests.support.pictures import picture

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}


def check_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def file(content):
    return {"name": "image.jpg", "mimeType": "image/jpeg", "buffer": content}


def test_an_invited_person_chooses_a_name_and_password(site, open_page):
    owner, guest = open_page(site, **PHONE), open_page(site, signed_in=False, **PHONE)
    owner.goto("/accounts/")
    owner.get_by_label("Who it is for").fill("Ann")
    owner.get_by_label("Role").select_option("Editor")
    owner.get_by_role("button", name="Invite").dblclick()
    link = owner.locator("#new-link").inner_text()
    owner.get_by_role("button", name="Copy").click()
    expect(owner.get_by_role("button", name="Copied")).to_be_visible()
    owner.get_by_label("What the token is for").press("ControlOrMeta+v")
    expect(owner.get_by_label("What the token is for")).to_have_value(link[:60])
    owner.reload()
    expect(owner.get_by_role("button", name="Revoke the invitation for Ann")).to_have_count(1)
    check_accessible(owner)
    guest.goto(link)
    check_accessible(guest)
    guest.get_by_label("Username").fill("Ann")
    for field in guest.get_by_label("Password").all():
        field.fill(PASSWORD)
    guest.get_by_role("button", name="Create account").dblclick()
    guest.wait_for_url("/")
    guest.goto("/accounts/")
    expect(guest.locator(".lead")).to_contain_text("Editor")
    assert owner.goto(link).status == 404
    assert link.split("/")[-2] not in site.output.read_text()


def test_a_photo_becomes_the_cover_on_every_open_page(site, open_page):
    phone, desk = open_page(site, **PHONE), open_page(site)
    for page in (phone, desk):
        page.goto("/books/1/")
    phone.get_by_text("Add a cover").click()
    check_accessible(phone)
    expect(phone.locator(".cover-form :is(button, .button)")).to_have_text(["Choose a picture"])
    with phone.expect_file_chooser() as chooser:
        phone.locator(".cover-form .button").tap()
    chooser.value.set_files(file(b"no picture"))
    expect(phone.get_by_role("alert")).to_contain_text("not a JPEG")
    check_accessible(phone)
    phone.get_by_label("Choose a picture").set_input_files(file(picture("teal", "JPEG", (1200, 1800))))
    for page in (phone, desk):
        expect(page.get_by_alt_text("Cover of")).to_have_js_property("naturalWidth", 400)
    check_accessible(phone)
    desk.get_by_text("Change cover").click()
    expect(desk.get_by_role("button", name="Save cover")).to_have_count(0)
    check_accessible(desk)
    phone.get_by_role("button", name="Undo").click()
    expect(phone.get_by_alt_text("Cover of")).to_have_count(0)


def test_a_cover_is_added_and_removed_without_javascript(site, open_page):
    page = open_page(site, java_script_enabled=False)
    page.goto("/books/1/")
    page.get_by_text("Add a cover").click()
    page.get_by_label("Choose a picture").set_input_files(file(picture()))
    page.get_by_role("button", name="Save cover").click()
    expect(page.get_by_alt_text("Cover of")).to_be_visible()
    page.get_by_text("Change cover").click()
    page.get_by_role("button", name="Remove cover").click()
    expect(page.get_by_role("status").first).to_contain_text("Removed the cover")
    expect(page.get_by_alt_text("Cover of")).to_have_count(0)


def test_the_cover_form_closes_like_a_menu(site, open_page):
    page = open_page(site)
    page.goto("/books/1/")
    for leave in (page.locator("h1").click, lambda: page.keyboard.press("Escape")):
        page.get_by_text("Add a cover").click()
        expect(page.get_by_label("Choose a picture")).to_be_visible()
        leave()
        expect(page.get_by_label("Choose a picture")).to_be_hidden()
