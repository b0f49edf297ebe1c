"""Prepares the static files when the server starts: joined, named by their hash, and compressed.

The sources work in a browser as they are, which is how BOOKTAGS_DEBUG serves them.
"""

import hashlib
import re
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.exceptions import ImproperlyConfigured
from django.core.files.base import ContentFile
from django.core.management import call_command
from whitenoise.storage import CompressedManifestStaticFilesStorage

from booktags.data_folder import setup_lock

STYLE_IMPORT = re.compile(r'^@import "(.+)";$', re.MULTILINE)
SCRIPT_IMPORT = re.compile(r'^import (?:\{[\w, ]+\} from )?"\./(.+)";$', re.MULTILINE)
SCRIPT_EXPORT = re.compile(r"^export (?=(?:const|function|async function) (\w+))", re.MULTILINE)


def collect() -> None:
    """Runs Django's collectstatic, unless no source has changed since the last time."""
    sources = [Path(storage.path(name)) for finder in get_finders() for name, storage in finder.list([])]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [*sorted(sources), Path(__file__)])).hexdigest()
    folder = settings.STATIC_ROOT
    try:
        with setup_lock(settings.DATA_DIR):
            if not (done := folder / f".{digest}").exists():
                call_command("collectstatic", interactive=False, clear=folder.exists(), verbosity=0)
                done.touch()
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot write to {folder} ({error.strerror}).") from error


def joined_styles(path: Path) -> str:
    """A style sheet with each one that it imports written out."""
    return STYLE_IMPORT.sub(lambda found: path.with_name(found[1]).read_text("utf-8"), path.read_text("utf-8"))


def joined_scripts(path: Path) -> str:
    """A script after all that it imports. Each keeps a scope of its own, but no two may export the same name."""
    parts: dict[str, str] = {}

    def add(name: str) -> None:
        source = path.with_name(name).read_text("utf-8")
        for imported in SCRIPT_IMPORT.findall(source):
            if imported not in parts:
                add(imported)
        exported = ", ".join(SCRIPT_EXPORT.findall(source))
        body = SCRIPT_EXPORT.sub("", SCRIPT_IMPORT.sub("", source))
        parts[name] = f"// {name}\nconst {{ {exported} }} = (() => {{\n{body}return {{ {exported} }};\n}})();\n"

    add(path.name)
    return "\n".join(parts.values())


JOINED = {
    "booktags/css/main.css": joined_styles,
    "booktags/js/main.js": joined_scripts,
    "booktags/js/admin.js": joined_scripts,
}


class Storage(CompressedManifestStaticFilesStorage):  # type: ignore[misc]
    """WhiteNoise's storage, which first joins our files, so that a page asks for one style sheet and one script."""

    def post_process(self, paths: dict[str, Any], **options: Any) -> Any:
        for name, join in JOINED.items():
            source, path = paths[name]
            self.delete(name)
            self.save(name, ContentFile(join(Path(source.path(path))).encode()))
            paths[name] = (self, name)
        return super().post_process(paths, **options)

    def stored_name(self, name: str) -> str:
        """The plain name if nothing was collected, as when a test renders a page with no server."""
        return str(super().stored_name(name)) if self.hashed_files else name
