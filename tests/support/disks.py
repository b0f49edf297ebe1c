"""A small disk that a test can fill."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def disk_at(folder, size):
    folder.mkdir()
    if not shutil.which("mount") or subprocess.call(["mount", "-t", "tmpfs", f"-osize={size}", "none", folder]):
        pytest.skip("Only root can mount a disk")
    try:
        yield folder
    finally:
        subprocess.check_call(["umount", "--lazy", folder])
