"""The long fault run: python -m tests.faults [--writes N] [--faults N] [--seed N]"""

import argparse
import os
import tempfile
from pathlib import Path

import django

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--writes", type=int, default=100_000)
parser.add_argument("--faults", type=int, default=100)
parser.add_argument("--seed", type=int, default=1)
options = vars(parser.parse_args())

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.faults.run import fault_run  # noqa: E402
from tests.support.installation import Installation  # noqa: E402

with tempfile.TemporaryDirectory(prefix="booktags-faults-") as folder:
    installation = Installation(Path(folder) / "data")
    try:
        figures = fault_run(installation, **options)
    finally:
        installation.stop()
print("Nothing acknowledged was lost.", *(f"{name}: {value:,}" for name, value in figures.items()), sep="\n")
