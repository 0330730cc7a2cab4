"""Unit vectors for texts. Each is made once, and kept by its content and the model."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from foreseal.models.client import Client, connect
from foreseal.models.server import EMBED_KEY, KEY, is_same_server
from foreseal.schemas.runs import LOCAL_EMBEDDER
from foreseal.support import progress
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.paths import cache_folder

Vectors = NDArray[np.float32]

LONGEST_TEXT = 4_000
_SAVED_TOGETHER = 256
_LOCAL_TOKENS = 256  # the length that the model was made for
_LOCAL_FILES = {
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}


class Embedder:
    def __init__(
        self, name: str, encode: Callable[[list[str]], Any], cache: sqlite3.Connection
    ) -> None:
        self.name = name
        self._encode = encode
        self._cache = cache
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        cut = [text[:LONGEST_TEXT] for text in texts]
        with self._lock:
            known = {text: self._stored(text) for text in cut}
            new = [text for text, vector in known.items() if vector is None]
            for at in range(0, len(new), _SAVED_TOGETHER):
                batch = new[at : at + _SAVED_TOGETHER]
                made = dict(zip(batch, _unit(self._encode(batch)), strict=True))
                self._require_width(made[batch[0]])
                with self._cache:
                    rows = ((_key(text), vector.tobytes()) for text, vector in made.items())
                    self._cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                known |= made
        return np.array([known[text] for text in cut], np.float32)

    def warm(self, texts: Sequence[str]) -> None:
        """Embed ahead, with progress."""
        with progress.track("Embedding", len(texts)) as advance:
            for at in range(0, len(texts), _SAVED_TOGETHER):
                advance(len(self.embed(texts[at : at + _SAVED_TOGETHER])))

    def _require_width(self, vector: Vectors) -> None:
        row = self._cache.execute("SELECT length(vector) FROM vectors LIMIT 1").fetchone()
        if row and row[0] != vector.nbytes:
            raise sqlite3.DataError(f"{self.name} now gives vectors of another length")

    def _stored(self, text: str) -> Vectors | None:
        query = "SELECT vector FROM vectors WHERE key = ?"
        row = self._cache.execute(query, (_key(text),)).fetchone()
        return np.frombuffer(row[0], np.float32) if row else None


def nearest(query: Vectors, pool: Vectors, count: int) -> list[tuple[int, float]]:
    """Places and cosines, with ties in the pool's order. Rounding keeps equal texts tied."""
    if not len(pool):
        return []
    cosines = np.clip((pool.astype(np.float64) * query).sum(axis=1), -1, 1).round(6)
    places = np.argsort(-cosines, kind="stable")[:count]
    return [(int(place), float(cosines[place])) for place in places]


@contextmanager
def open_embedder(name: str | None, url: str | None, chat: Client | None) -> Iterator[Embedder]:
    """The local default, or a served model, which is at `url` or else on the chat model's server.

    Its calls count against the chat model's budget. Another server never gets the chat model's key.
    """
    home = cache_folder("embeddings")
    with ExitStack() as stack:
        encode: Callable[[list[str]], Any]
        if name is None or name == LOCAL_EMBEDDER:
            if url:
                raise InputError("--embed-url needs --embedder, the model's name on that server")
            name = LOCAL_EMBEDDER
            encode = _Local().encode
            identity = LOCAL_EMBEDDER
        elif chat is None:
            raise InputError("a served embedder needs --model too")
        else:
            model = replace(chat.model, name=name, base_url=url or chat.address, extra=None)
            key = KEY if not url or is_same_server(url, chat.address) else EMBED_KEY
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            client = stack.enter_context(connect(model, scratch, "", key))
            client.budget = chat.budget
            encode = client.embed
            identity = f"{client.address} {name}"
        home.mkdir(parents=True, exist_ok=True)
        path = home / f"{_key(identity).hex()[:32]}.sqlite"
        try:
            cache = sqlite3.connect(path, timeout=600, check_same_thread=False)
            stack.callback(cache.close)
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield Embedder(name, encode, cache)
        except sqlite3.DatabaseError as error:
            raise IncompleteError(
                f"{path}: the embedding cache failed ({error}); it is safe to delete"
            ) from None


class _Local:
    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        try:
            from onnxruntime import InferenceSession
            from tokenizers import Tokenizer
        except ImportError:
            raise InputError(
                'the local embedder is an extra: pip install ".[embed]", or pass --embedder'
            ) from None
        weights, vocabulary = local_files()
        settings = json.loads(Path(vocabulary).read_bytes()) | {"padding": None}
        settings["truncation"]["max_length"] = _LOCAL_TOKENS
        session = InferenceSession(weights, providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_str(json.dumps(settings))
        # Version 1 added this step, and transformers still needs the one before.
        return session, tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    def encode(self, texts: list[str]) -> list[Vectors]:
        session, tokenizer = self._parts
        vectors = []
        for text in texts:  # singly, so that no vector depends on the padding of its batch
            tokens = np.array([tokenizer.encode(text).ids], np.int64)
            inputs = {
                "input_ids": tokens,
                "attention_mask": np.ones_like(tokens),
                "token_type_ids": tokens * 0,
            }
            vectors.append(session.run(None, inputs)[0][0].mean(axis=0))
        return vectors


def local_files() -> list[str]:
    return [_download(name) for name in _LOCAL_FILES]


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download

    repo, revision = LOCAL_EMBEDDER.split("@")
    try:
        path = hf_hub_download(repo, name, revision=revision)
    except Exception as error:  # the client raises many kinds, and all mean the same here
        raise IncompleteError(
            f"{repo}: the local embedder cannot be fetched ({type(error).__name__})"
        ) from None
    if hashlib.sha256(Path(path).read_bytes()).hexdigest() != _LOCAL_FILES[name]:
        raise IncompleteError(f"{path}: this is not the pinned file; delete it and try again")
    return path


def _unit(vectors: Any) -> Vectors:
    try:
        matrix = np.array(vectors, np.float64)
    except ValueError:
        raise IncompleteError("the embedder gave vectors of different lengths") from None
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if not np.all(np.isfinite(lengths) & (lengths > 0)):
        raise IncompleteError("the embedder gave a vector without a direction")
    return np.asarray(matrix / lengths, np.float32)


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
