"""The sentence model's two files: where they come from, and what this server's folder holds of them."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from library.errors import BooktagsError

# onnxruntime and huggingface_hub report to their makers, unless told before their import. Xet is a second way to
# download, which keeps a cache and logs in the home folder.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error")  # We show progress and errors ourselves.


class Pin(NamedTuple):
    size: int
    sha256: str


REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
NETWORK, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
PINS = {
    NETWORK: Pin(22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
    TOKENIZER: Pin(711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
}


class UnusableModel(BooktagsError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"The sentence model in {settings.MODEL_DIR} cannot be used: {reason}.")


class ModelFiles(NamedTuple):
    folder: Path
    fingerprint: str  # of both files, which tells their vectors from another model's


def model_files() -> ModelFiles | None:
    """Looks in the model's folder, cheaply unless it has changed. None if it has neither file."""
    folder: Path = settings.MODEL_DIR
    try:
        found = {name: (folder / name).stat() for name in PINS if (folder / name).is_file()}
        if not found:
            return None
        if missing := PINS.keys() - found.keys():
            raise UnusableModel(f"{missing.pop()} is missing")
        return _identified(folder, tuple((each.st_ino, each.st_size, each.st_ctime_ns) for each in found.values()))
    except OSError as error:
        raise UnusableModel(f"it cannot be read ({error.strerror})") from None


def model_fingerprint() -> str | None:
    """Names this server's model, if it has both files, without loading it."""
    with suppress(UnusableModel):
        if files := model_files():
            return files.fingerprint
    return None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1)
def _identified(folder: Path, versions: object) -> ModelFiles:
    return ModelFiles(folder, "".join(sha256_of(folder / name)[:8] for name in PINS))
