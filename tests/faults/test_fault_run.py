import sys

import pytest

from tests.faults.run import fault_run
from tests.faults.traffic import Violation

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The faults use /proc and prlimit")


@pytest.mark.sql
def test_no_fault_loses_an_acknowledged_write(installation):
    figures = fault_run(installation, writes=400, faults=None, seed=1, with_jobs=["kill_everything"])
    assert figures["acknowledged writes"] >= 400 and figures["of those, to private tags"] > 0
    assert figures["faults that began during a language model's job"] == 1


def test_the_run_fails_when_catching_up_is_broken(install):
    installation = install(DJANGO_SETTINGS_MODULE="tests.faults.broken_catch_up")
    with pytest.raises(Violation, match=r"has the wrong|not as last acknowledged"):
        fault_run(installation, writes=20, faults=1, seed=1, names=["flush_all"], with_jobs=[])
