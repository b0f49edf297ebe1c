"""What a browser fetches, and when."""

import re

from playwright.sync_api import expect

from tests.support.installation import eventually


def test_a_first_visit_gets_one_style_sheet_and_one_script_and_a_later_one_asks_for_neither(site, open_page):
    page = open_page(site, signed_in=False)
    answers = []
    page.on("response", lambda answer: "/static/" in answer.url and answers.append(answer))
    page.goto("/")
    code = {answer.url.rpartition(".")[2]: answer.headers for answer in answers if answer.url.endswith((".css", ".js"))}
    assert sorted(answer.url.rpartition(".")[2] for answer in answers if ".svg" not in answer.url) == ["css", "js"]
    assert all(headers["content-encoding"] == "gzip" for headers in code.values())
    assert all(re.search(r"\.[0-9a-f]{12}\.", answer.url) for answer in answers)
    assert all("immutable" in answer.headers["cache-control"] for answer in answers)

    page.goto("/accounts/login/?next=/tags/")
    sizes = page.evaluate("performance.getEntriesByType('resource').map((each) => [each.name, each.transferSize])")
    assert {size for name, size in sizes if "/static/" in name} == {0}


def views(site):
    with site.redis() as redis:
        return sum(int(count) for key in redis.keys("*views*") for count in redis.hvals(key))


def watch_prefetches(page):
    """The addresses that the browser has ready, as its developer tools would show them."""
    ready, tools = [], page.context.new_cdp_session(page)
    tools.on(
        "Preload.prefetchStatusUpdated", lambda told: told["status"] == "Ready" and ready.append(told["prefetchUrl"])
    )
    tools.send("Preload.enable")
    return ready


def point_until_prefetched(page, link, ready):
    link.hover()
    address = link.evaluate("link => link.href")
    eventually(lambda: page.wait_for_timeout(50) or address in ready)


def test_pointing_fetches_a_book_ahead_and_only_opening_it_counts(site, open_page):
    page = open_page(site)
    ready, before = watch_prefetches(page), views(site)
    page.get_by_role("link", name="Random pick", exact=True).hover()
    page.wait_for_timeout(400)
    point_until_prefetched(page, link := page.locator(".books a.title").first, ready)
    assert (len(ready), views(site)) == (1, before)

    link.click()
    page.wait_for_url("**/books/*/")
    assert page.evaluate("performance.getEntriesByType('navigation')[0].deliveryType") == "navigational-prefetch"
    eventually(lambda: views(site) == before + 1)


def test_a_prefetched_page_shows_what_changed_since(site, open_page):
    page = open_page(site)
    point_until_prefetched(page, link := page.locator(".books a.title").first, watch_prefetches(page))
    other = open_page(site)
    other.goto(link.get_attribute("href"))
    other.get_by_role("combobox", name="Add a tag").fill("freshly added")
    other.keyboard.press("Enter")
    expect(other.get_by_role("link", name="freshly added")).to_be_visible()

    link.click()
    page.wait_for_url("**/books/*/")
    expect(page.get_by_role("link", name="freshly added")).to_be_visible()
