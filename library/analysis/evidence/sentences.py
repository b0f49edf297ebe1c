"""The sentence model, which turns a text into a direction. Texts that mean alike point alike."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from library.analysis.evidence.model_files import NETWORK, TOKENIZER, ModelFiles, UnusableModel, model_files

Vectors = NDArray[np.floating[Any]]
# Reading twice as far takes a third longer, and proposes no better.
MOST_TOKENS = 128
MOST_CHARACTERS = 16 * MOST_TOKENS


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

    def read(self, texts: Sequence[str]) -> Vectors:
        """Gives each text's vector, of length 1. Each is read alone: in a batch, its neighbours would shift it."""
        return unit(np.array([self._read_one(text) for text in texts], np.float32))

    def _read_one(self, text: str) -> Vectors:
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


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


_loading = threading.Lock()


@lru_cache(maxsize=1)
def _loaded(files: ModelFiles) -> SentenceModel | str:
    """Gives the model or what is wrong with it, so that bad files too are tried only once."""
    try:
        model = SentenceModel(files)
        trial = model.read(["A book", "A story of the sea. " * MOST_TOKENS])
    except ImportError as error:
        return f"{error.name or 'onnxruntime'} does not run on this system"
    except Exception as error:  # The errors of onnxruntime and tokenizers have no narrower base.
        return f"its files are damaged, or are another kind of model ({' '.join(str(error).split())[:200]})"
    return model if trial.ndim == 2 and np.isfinite(trial).all() else "it does not give a vector for each word"
