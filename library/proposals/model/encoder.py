"""Loads and runs the sentence model, which turns a text into an embedding: a vector that is close for similar texts."""

import hashlib
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from library.errors import BooktagsError

REPOSITORY, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
NETWORK, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
Vectors = NDArray[np.floating[Any]]
# Embedding twice as much takes a third longer, and proposes no better.
MOST_TOKENS = 128
MOST_CHARACTERS = 16 * MOST_TOKENS
_loading = threading.Lock()

# onnxruntime and huggingface_hub report to their makers, unless told before their import. Xet is a second way to
# download, which keeps a cache and logs in the home folder.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
os.environ.update(HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error")  # We show progress and errors ourselves.


class Pin(NamedTuple):
    size: int
    sha256: str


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


class SentenceModel:
    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime  # Importing model_files has turned its telemetry off.
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores are for pages.
        options.log_severity_level = 4  # It raises its errors too.
        network = str(files.folder / NETWORK)
        self.fingerprint = files.fingerprint
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._tokenizer = tokenizers.Tokenizer.from_file(str(files.folder / TOKENIZER)).compile()
        self._truncation = tokenizers.Truncation(MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Gives each text's vector, of length 1. Each is embedded alone: in a batch, its neighbours would shift it."""
        return unit(np.array([self._embed_one(text) for text in texts], np.float32))

    def knows(self, word: str) -> bool:
        """Whether it reads the word whole or in long pieces, as it does "steampunk" and not "blorf"."""
        pieces = len(self._tokenizer.encode(word, padding=None, truncation=self._truncation).ids) - 2
        return pieces <= max(len(word) // 3, 1)

    def _embed_one(self, text: str) -> Vectors:
        encoded = self._tokenizer.encode(text[:MOST_CHARACTERS], padding=None, truncation=self._truncation)
        ids = np.array([encoded.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0))


def can_run_here() -> bool:
    """Whether onnxruntime is installed. It has no build for some systems, such as Intel Macs."""
    return find_spec("onnxruntime") is not None


def sentence_model() -> SentenceModel | None:
    """The model, loaded on first use, or None while this server has none that works."""
    with suppress(UnusableModel):
        return load_model()
    return None


def load_model() -> SentenceModel | None:
    """Like `sentence_model`, but raises UnusableModel for files that are there and do not work."""
    if not (files := model_files()):
        return None
    with _loading:
        loaded = _loaded(files)
    if isinstance(loaded, str):
        raise UnusableModel(loaded)
    return loaded


def checked_fingerprint() -> str | None:
    """Like `model_fingerprint`, but raises UnusableModel. Only files other than the pinned ones are loaded."""
    files = model_files()
    if files and files.fingerprint != "".join(pin.sha256[:8] for pin in PINS.values()):
        load_model()
    return files.fingerprint if files else None


def has_usable_model() -> bool:
    with suppress(UnusableModel):
        return can_run_here() and bool(checked_fingerprint())
    return False


def unit(vectors: Vectors) -> Vectors:
    """Scales each vector to length 1."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


@lru_cache(maxsize=1)
def _loaded(files: ModelFiles) -> SentenceModel | str:
    """Gives the model or what is wrong with it, so that bad files too are tried only once."""
    try:
        model = SentenceModel(files)
        trial = model.embed(["A book", "A story of the sea. " * MOST_TOKENS])
    except ImportError as error:
        return f"{error.name or 'onnxruntime'} does not run on this system"
    except Exception as error:  # The errors of onnxruntime and tokenizers have no narrower base.
        return f"its files are damaged, or are another kind of model ({' '.join(str(error).split())[:200]})"
    return model if trial.ndim == 2 and np.isfinite(trial).all() else "it does not give a vector for each word"
