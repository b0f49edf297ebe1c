import gzip
import html
import json

import pytest
from django.contrib.staticfiles import finders
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from library.accounts.operations import name_installation, setup_token
from library.backups import backup
from library.journal import head
from tests.support.catalogue import add
from tests.support.installation import PASSWORD

pytestmark = pytest.mark.usefixtures("catalogue")
NAME = 'Zoë\'s <b>"books"</b>'


def test_the_name_shows_everywhere_as_text_and_renews_cached_pages(owner, client):
    add("Dune")
    before = owner.get("/")
    owner.post("/name/", {"installation_name": f"  {NAME}\n"}, follow=True)
    assert owner.get("/", headers={"If-None-Match": before["ETag"]}).status_code == 200
    for page in (owner.get("/"), owner.get("/nowhere/"), owner.get("/admin/"), client.get("/accounts/login/")):
        assert NAME in html.unescape(page.text.partition("</title>")[0])
        assert NAME in html.unescape(page.text.partition("<header")[2].partition("</header>")[0])
        assert "<b>" not in page.text
        assert not any(raw in page.text for raw in ("Zoë's", '"books"&lt;'))
    assert client.get("/manifest.webmanifest").json()["name"] == NAME


@pytest.mark.parametrize("typed", ["", " \u200b\x00"])
def test_an_empty_name_gives_the_default_back(owner, typed):
    name_installation("Attic")
    owner.post("/name/", {"installation_name": typed})
    assert head.latest().name == "Booktags"


def test_too_long_a_name_is_refused_and_stays_typed(owner):
    page = owner.post("/name/", {"installation_name": "x" * 61}).text
    assert ("the most is 60" in page, "x" * 61 in page, head.latest().name) == (True, True, "Booktags")


def test_the_first_owner_can_name_it(client):
    form = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD, "installation_name": "Attic"}
    assert "· Attic</title>" in client.post(f"/setup/{setup_token()}/", form, follow=True).text


def test_the_name_and_the_shelves_share_one_query(reader):
    with CaptureQueriesContext(connection) as queries:
        reader.get("/accounts/")
    assert sum("library_catalogue" in query["sql"] for query in queries) == 1


def test_a_backup_keeps_the_name_and_an_older_one_has_none(owner, tmp_path):
    path, longest = tmp_path / "backup", "📚" * 60
    name_installation(longest)
    backup.back_up(path)
    backup.back_up(path)  # Replacing one reads its first line, which holds the name.
    name_installation("Later")
    backup.restore(path, overwrite=True)
    assert head.latest().name == longest

    first, _, rest = gzip.decompress(path.read_bytes()).partition(b"\n")
    older = {key: value for key, value in json.loads(first).items() if key != "name"}
    path.write_bytes(gzip.compress(json.dumps(older).encode() + b"\n" + rest))
    backup.restore(path, overwrite=True)
    assert head.latest().name == "Booktags"


def test_the_manifests_icons_are_what_it_says(client):
    for icon in client.get("/manifest.webmanifest").json()["icons"]:
        with Image.open(finders.find(icon["src"].removeprefix("/static/"))) as image:
            assert (f"{image.width}x{image.height}", image.format) == (icon["sizes"], "PNG")
            assert icon["purpose"] != "maskable" or not image.has_transparency_data
