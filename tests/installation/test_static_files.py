import json

import pytest
from django.core.exceptions import ImproperlyConfigured

from booktags import static_files


@pytest.fixture
def extra(settings, tmp_path):
    """A source file, among only our own."""
    (folder := tmp_path / "sources").mkdir()
    settings.STATICFILES_DIRS = [folder, settings.PACKAGE_DIR.parent / "library/static"]
    settings.STATICFILES_FINDERS = ["django.contrib.staticfiles.finders.FileSystemFinder"]
    settings.STATIC_ROOT = tmp_path / "static"
    (file := folder / "extra.css").write_text("a { color: red }")
    return file


def test_files_are_collected_again_only_when_a_source_has_changed(settings, extra):
    def collect():
        static_files.collect()
        manifest = settings.STATIC_ROOT / "staticfiles.json"
        return json.loads(manifest.read_text())["paths"]["extra.css"], manifest.stat().st_mtime_ns

    first = collect()
    assert collect() == first
    extra.write_text("a { color: blue }")
    name, _ = collect()
    assert name != first[0]
    assert [path.name for path in settings.STATIC_ROOT.glob("*.css")] == [name]


def test_a_folder_that_cannot_be_written_is_named(settings, extra):
    settings.STATIC_ROOT = extra / "static"
    with pytest.raises(ImproperlyConfigured, match=r"Cannot write to .*extra\.css/static"):
        static_files.collect()
