"""The sentence model, which turns a text into a direction. Texts that mean alike point alike."""

import hashlib
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

Vectors = NDArray[np.floating[Any]]
NETWORK, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
# Reading twice as far takes a third longer, and proposes no better.
MOST_TOKENS = 128
MOST_CHARACTERS = 16 * MOST_TOKENS


class SentenceModel:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reports to its maker, unless told before its import.
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores are for pages.
        network = (folder / NETWORK).read_bytes()
        self.fingerprint = hashlib.sha256(network).hexdigest()[:16]
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        self._truncation = tokenizers.Truncation(MOST_TOKENS)

    def read(self, texts: Sequence[str]) -> Vectors:
        """Gives each text's vector, of length 1. Each is read alone: in a batch, its neighbours would shift it."""
        return unit(np.array([self._read_one(text) for text in texts], np.float32))

    def _read_one(self, text: str) -> Vectors:
        encoded = self._tokenizer.encode(text[:MOST_CHARACTERS], padding=None, truncation=self._truncation)
        ids = np.array([encoded.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0))


def sentence_model() -> SentenceModel | None:
    """The model, loaded on first use, or None while its folder lacks it."""
    folder: Path = settings.MODEL_DIR
    return _loaded(folder) if all((folder / name).is_file() for name in (NETWORK, TOKENIZER)) else None


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


_loaded = lru_cache(maxsize=1)(SentenceModel)
