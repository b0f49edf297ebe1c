"""`run` on made-up machines, whose package managers only record what they are asked."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.installation import ROOT


@pytest.fixture
def run_with(tmp_path):
    def run(programs, *arguments):
        shutil.copy(ROOT / "run", tmp_path)
        for name in ("uv.lock", "pyproject.toml", "log"):
            (tmp_path / name).touch()
        (folder := tmp_path / ".venv/bin").mkdir(parents=True)
        for name in ("bash", "cat", "cksum", "dirname", "env", "sed"):
            (folder / name).symlink_to(shutil.which(name))
        for name, script in {"uv": "", "python": "", "curl": "", "openssl": "", "id": "echo 0", **programs}.items():
            (folder / name).write_text(f'#!/bin/sh\necho {name} "$@" >>log\n{script}\n')
            (folder / name).chmod(0o700)
        result = subprocess.run(
            ["./run", *arguments], cwd=tmp_path, env={"PATH": str(folder)}, capture_output=True, text=True
        )
        return result, (tmp_path / "log").read_text()

    return run


@pytest.mark.parametrize(
    "machine",
    [
        {"apt-cache": "echo '  Candidate: 5:6.0.16-1ubuntu1'"},
        {"apt-cache": "echo '  Candidate: 5:6.0.16-1ubuntu1'", "id": "echo 1000"},
        {"apt-cache": "cat lists", "apt-get": "echo '  Candidate: 5:6.0.16-1ubuntu1' >lists"},
    ],
)
def test_a_redis_that_is_too_old_is_named_and_not_installed(run_with, machine):
    result, log = run_with({"apt-get": "", **machine})
    assert (result.returncode, "apt-get install" in log) == (1, False)
    assert "Redis 7.0 or newer" in result.stderr and "offers 6.0.16" in result.stderr


@pytest.mark.parametrize("version", ["5:7.0.15-1~deb12u1", "6:10.0.1-1rl1~jammy1"])
def test_a_redis_that_is_new_enough_is_installed(run_with, version):
    result, log = run_with({"apt-get": "", "apt-cache": f"echo '  Candidate: {version}'"})
    assert (result.returncode, "apt-get install -y -qq redis-server" in log) == (0, True)


def test_chrome_will_do_for_the_browser_tests(run_with):
    result, log = run_with({"brew": "", "redis-server": "", "google-chrome": ""}, "test")
    assert (result.returncode, "brew" in log) == (0, False)


@pytest.mark.skipif(any(Path("/Applications").glob("*Chrom*.app")), reason="this Mac has a browser")
def test_homebrew_is_asked_for_chrome(run_with):
    assert "brew install --cask google-chrome" in run_with({"brew": "", "redis-server": ""}, "test")[1]


def test_onnxruntime_is_left_out_only_where_it_has_no_build(run_with):
    result, log = run_with({"redis-server": "", "uv": 'case "$*" in *"package onnxruntime"*) ;; *) exit 2 ;; esac'})
    assert (result.returncode, "without the sentence model" in result.stderr, "manage.py serve" in log) == (
        0,
        True,
        True,
    )


def test_a_failed_download_does_not_leave_onnxruntime_out(run_with):
    result, log = run_with({"redis-server": "", "uv": 'case "$*" in *--dry-run*) ;; *) exit 2 ;; esac'})
    assert (result.returncode, "onnxruntime" in log) == (1, False)
