import pytest
from axe_playwright_python.sync_playwright import Axe

PAGES = [
    "/?q=tag:gothic tag:classic -tag:horror",
    '/?q=(tag:gothic OR tag:horror) -author:="Bram Stoker"&tags=c',
    "/?q=(oops",
    "/?q=tag:scien",
    "/?q=autor:austin",
    "/books/1/?pick=tag:classic",
    "/books/scan/?tag=gothic&book=added.1.1&book=had.2",
    "/books/1/edit/",
    "/books/1/reading/",
    "/books/1/delete/",
    "/books/1/cover/",
    "/books/999/",
    "/compare/?book=1&book=2&book=63",
    "/tags/",
    "/tags/?view=tree",
    "/tags/tidy/",
    "/books/duplicates/",
    "/books/merge/?book=1&book=2",
    "/books/merge/?book=1&book=2&book=63",
    "/tag/?name=gothic",
    "/bulk/?q=gothic",
    "/rules/make/?q=gothic&add=dark",
    "/history/?book=1",
    "/history/1/",
    "/import/",
    "/accounts/",
    "/name/",
    "/backups/",
    "/insights/",
    "/activity/",
    "/?q=change:1 -@owner:to-read (year:1800.. OR dracula)",
    "/accounts/login/",
]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_pages_fit_the_screen_and_have_no_serious_axe_findings(site, open_page, scheme, width):
    page = open_page(site, color_scheme=scheme, viewport={"width": width, "height": 800})
    findings = []
    for address in PAGES:
        page.goto(address)
        for violation in Axe().run(page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                findings.append((address, violation["id"], violation["nodes"][0]["html"]))
        if page.evaluate("document.documentElement.scrollWidth") > width:
            findings.append((address, "wider than the screen"))
    assert findings == []
