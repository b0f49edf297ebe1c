import shutil

import pytest

from benchmarks.calibre_server import serving
from tests.support.calibre import PASSWORD, Calibre, make_small_library

COPIES = 30  # The server opens one only when it is asked for.


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    make_small_library(folder := tmp_path_factory.mktemp("calibre") / "Original")
    return folder


@pytest.fixture(scope="package")
def unused_libraries(original):
    folders = [shutil.copytree(original, original.with_name(f"Copy{number}")) for number in range(COPIES)]
    with serving(folders, "--enable-auth") as port:
        yield (Calibre(port, folder) for folder in folders)


@pytest.fixture
def calibre(catalogue, unused_libraries, settings):
    """A library of this test's own, behind a password."""
    library = next(unused_libraries)
    settings.CALIBRE, settings.CALIBRE_USER, settings.CALIBRE_PASSWORD = library.address, "ann", PASSWORD
    return library
