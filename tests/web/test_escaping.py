"""What people type stays text on every page."""

import re
from urllib.parse import quote

from django.urls import get_resolver, resolve

from library import fields
from library.accounts import invitations
from library.accounts.operations import name_installation, set_layout
from library.browsing.shelves import save_shelf
from library.fields.field import Kind
from library.importing.files.records import Raw
from library.importing.importer import import_books
from library.models import Role, Source
from library.operations.books import add_book, edit_book, set_cover
from library.operations.groups import save_group
from library.operations.readings import edit_reading
from library.operations.tags import add_alias, nest_tag, set_meaning
from library.search.matching import understand
from library.tidying.rules.operations import make_rule
from library.web.tokens import create_token
from tests.support.catalogue import file_of
from tests.support.pictures import picture

MARKUP = "\"'><xss>&{{7*7}}"
TYPED = quote(MARKUP)
TAG = quote(f"tag {MARKUP}")
PAGES = f"""
    / /?q=xss&sort=-year /?q=tag:sf+-tag:war /?q=xss+{TYPED} /?q=({TYPED} /?q=xss&tags={TYPED} /?q=tag:sff /?q=autor:xss
    /?q=is:untagged /?q=9780441013593 /selection/?books=1+2 /compare/?book=1&book=2 /random/?q=nothing+<xss>
    /books/add/?title={TYPED} /books/scan/?tag={TYPED}&book=added.1.1&book=had.2 /books/1/ /books/2/?pick={TYPED}
    /books/4/ /books/1/edit/ /books/1/delete/ /books/1/cover/ /books/1/reading/ /books/duplicates/
    /books/merge/?book=1&book=2 /books/999/ /nowhere/{TYPED}
    /tags/ /tags/?q=xss /tags/?view=tree /tags/?view=aliases /tags/?view=once /tags/?view=blocked&q={TYPED} /tags/tidy/
    /tags/groups/ /tags/groups/?group={TYPED}&q={TYPED} /tags/?view=group&q={TYPED} /tags/?view=private
    /tag/?name=my:{TYPED}
    /tag/?name={TAG} /tag/?name={TYPED} /tag/?name=read /tags/clean/?action=merge&tag={TAG}&tag=sf
    /tags/clean/?action=delete&tag={TAG} /bulk/?q=xss /shelves/save/?q={TYPED}&name={TYPED} /rules/
    /rules/make/?q=xss&add={TYPED} /proposals/ /proposals/tag/?name={TAG} /proposals/tag/?name=sf&only=likely
    /proposals/?q=xss+{TYPED} /proposals/guesses/?q=xss /proposals/inbox/
    /proposals/tag/?name= /proposals/rejected/?name={TAG} /model/ /history/ /history/?book=1
    /history/?account={TYPED}&day=2020-01-01 /history/1/ /history/7/ /insights/ /insights/?q=xss /activity/ /import/
    /import/sources/1/ /look-up/?q=xss /demo/remove/ /accounts/ /name/ /accounts/login/?next={TYPED}
    /admin/library/book/ /admin/library/book/1/change/ /admin/library/book/1/delete/
    /backups/ /calibre/ /proposals/ask/?all=1 /proposals/ask/?q=xss&tag={TAG}
""".split()
# These give no page, or need a job or a one-time link.
NOT_WALKED = """
    offers layout deleted-books retag-book cover mark-book complete-tag change-tag next-proposals remove-shelf
    remove-rule undo export fetch-model read-again load-demo logout manifest healthz upload look-up-job setup invitation
    ask-llm-job keep-one-tag download-backup single-sign-on
"""


def fill(account, other):
    """Puts markup into every field that takes text, and into every name."""
    values = {"authors": [f"author {MARKUP}"], "subjects": [f"subject {MARKUP}"], "extra": {MARKUP: MARKUP}}
    for field in fields.FIELDS:
        if field.kind is Kind.TEXT or (field.kind.has_words and field.empty() == ""):
            values[field.name] = f"{field.name} {MARKUP}"
    tags = [f"tag {MARKUP}", f"tags {MARKUP}", "sf", *(f"{number} {MARKUP}" for number in range(8))]
    for number in (1, 2):
        add_book(account, values | {"series_number": number, "year": 1965, "rating": 3.5}, [*tags, "read"])
    add_book(account, values, [*tags[1:], "war", f"once {MARKUP}"])
    add_book(account, {"title": MARKUP}, [])
    edit_reading(other, 1, {"review": MARKUP, "rating": 4, "read": ["2020-01-02"]})
    set_cover(account, 1, picture())
    edit_book(account, 1, {"notes": f"other {MARKUP}"}, [f"new {MARKUP}"], [tags[-1]])
    nest_tag(account, tags[0], f"parent {MARKUP}")
    add_alias(account, f"alias {MARKUP}", tags[0])
    set_meaning(account, tags[0], MARKUP)
    save_shelf(account, MARKUP, understand("xss"))
    make_rule(account, understand("<xss>"), [f"rule {MARKUP}"])
    save_group(account, MARKUP, tags[3:5], is_one_per_book=True)
    edit_book(account, 2, {}, [f"my:{MARKUP}"])
    name_installation(MARKUP)
    create_token(account, MARKUP)
    invitations.invite(account, Role.READER, MARKUP)
    for titles in ([f"kept {MARKUP}", f"gone {MARKUP}"], [f"kept {MARKUP}"]):
        import_books(account, file_of(map(Raw, titles)), MARKUP)


def test_markup_in_every_field_stays_text_on_every_page(sign_in, settings):
    settings.OPENLIBRARY_URL = "http://127.0.0.1"  # Shows the offers to look up. No page here asks it anything.
    owner, other = sign_in(Role.ADMINISTRATOR, f"owner {MARKUP}"), sign_in(Role.READER, f"other {MARKUP}")
    fill(owner.account, other.account)
    source = Source.objects.get().pk
    pages = {address: owner.get(address.replace("sources/1", f"sources/{source}")) for address in PAGES}
    pages["a row's editor"] = owner.get("/books/1/tags/", headers={"X-Requested-With": "fetch"})
    pages["a refused form"] = owner.post("/tag/change/", {"action": MARKUP, MARKUP: MARKUP})
    pages["a message"] = owner.post("/books/4/tags/", {"add": MARKUP}, follow=True)
    for layout in ("grid", "table"):
        set_layout(owner.account, layout)
        pages[layout] = owner.get("/")
    for address, page in pages.items():
        assert "&lt;xss&gt;" in page.text, address
        assert not re.search("<xss|\"'(>|&gt;)|&amp;lt;", page.text), address


def test_the_walk_leaves_out_no_page():
    routes = {name for name in get_resolver().reverse_dict if isinstance(name, str)}
    walked = {resolve(address.partition("?")[0]).url_name for address in PAGES if "nowhere" not in address}
    assert routes - walked == set(NOT_WALKED.split())
