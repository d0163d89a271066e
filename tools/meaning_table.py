#!/usr/bin/env python3
"""Derives src/vector/meaning.bin, which says which words mean much the same.

  meaning_table.py JIEBA_DICT ENGLISH_WORDS OUT [VECTORS.npy]

JIEBA_DICT is jieba's dict.txt, and ENGLISH_WORDS is SCOWL's list (Debian's wamerican).
VECTORS keeps the model's output between runs. It needs the packages in tools/requirements.txt.
"""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import snowballstemmer
import xxhash
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Matrix = NDArray[np.float32]

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LAYERS, HEADS, COMPONENTS = 12, 12, 128
CHINESE_WORDS = 45_000
# The least cosine of a word with the first word of its sense.
SAME_SENSE = 0.62

# The components of a word's subject, at four bits each, and the steps to a standard deviation.
SUBJECT, STEPS = 64, 2.5

ENTRY = np.dtype([("hash", "<u4"), ("sense", "<u2"), ("subject", "u1", SUBJECT // 2)])


def chinese(dictionary: Path) -> list[str]:
    """The commonest words of two characters or more, the commonest first."""
    entries = [line.split() for line in dictionary.read_text(encoding="utf8").splitlines()]
    entries.sort(key=lambda entry: -int(entry[1]))
    words = (word for word, *_ in entries if len(word) > 1 and all(c > "\u3400" for c in word))
    return list(dict.fromkeys(words))[:CHINESE_WORDS]


def english(word_list: Path) -> dict[str, str]:
    """The shortest word for each stem."""
    stemmer = snowballstemmer.stemmer("english")
    words = (w for w in word_list.read_text(encoding="utf8").split() if w.isascii() and w.isalpha())
    stems: dict[str, str] = {}
    for word in sorted(words, key=lambda word: (len(word), word.swapcase())):
        if len(word) > 2:
            stems.setdefault(stemmer.stemWord(word.lower()), word)
    return stems


def encode(weights: dict[str, Matrix], ids: NDArray[np.int64]) -> Matrix:
    """BERT's forward pass and the mean over tokens, for words of equally many tokens."""

    def dense(x: Matrix, name: str) -> Matrix:
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x: Matrix, name: str) -> Matrix:
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        scale, bias = (weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(x * scale + bias)

    count, length = ids.shape
    x = weights["embeddings.word_embeddings.weight"][ids]
    x += weights["embeddings.position_embeddings.weight"][:length]
    x += weights["embeddings.token_type_embeddings.weight"][0]
    x = norm(x.reshape(count * length, -1), "embeddings")
    for layer in (f"encoder.layer.{nth}" for nth in range(LAYERS)):
        query, key, value = (
            dense(x, f"{layer}.attention.self.{name}")
            .reshape(count, length, HEADS, -1)
            .swapaxes(1, 2)
            for name in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (scores / scores.sum(-1, keepdims=True) @ value).swapaxes(1, 2).reshape(x.shape)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner *= 0.5 + 0.5 * np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner))
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    pooled: Matrix = x.reshape(count, length, -1).mean(1)
    return pooled


def embed(words: list[str]) -> Matrix:
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokens = [tokenizer.encode(word).ids for word in words]
    vectors = np.zeros((len(words), 384), np.float32)
    by_length = sorted(range(len(words)), key=lambda at: len(tokens[at]))
    for _, group in groupby(by_length, key=lambda at: len(tokens[at])):
        places = list(group)
        for batch in (places[at : at + 128] for at in range(0, len(places), 128)):
            vectors[batch] = encode(weights, np.array([tokens[at] for at in batch]))
    return vectors


def unit(vectors: Matrix) -> Matrix:
    scaled: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return scaled


def aligned(vectors: Matrix, split: int) -> Matrix:
    """Without each language's mean, and on half-whitened principal components."""
    vectors = np.concatenate([part - part.mean(0) for part in (vectors[:split], vectors[split:])])
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    return unit(vectors @ axes[:, -COMPONENTS:] / variances[-COMPONENTS:] ** 0.25)


def nearest(vectors: Matrix, among: Matrix) -> tuple[NDArray[np.int64], Matrix]:
    blocks = (vectors[at : at + 2000] @ among.T for at in range(0, len(vectors), 2000))
    places, cosines = zip(*((block.argmax(1), block.max(1)) for block in blocks), strict=True)
    return np.concatenate(places), np.concatenate(cosines)


def senses(vectors: Matrix, split: int) -> NDArray[np.int64]:
    """Each word's sense, from 1, or 0. A sense starts from two words that translate each other."""
    ours, theirs = vectors[:split], vectors[split:]
    (there, cosine), (back, _) = nearest(ours, theirs), nearest(theirs, ours)
    mutual = np.flatnonzero((back[there] == np.arange(split)) & (cosine > SAME_SENSE))
    seeds = unit(ours[mutual] + theirs[there[mutual]])
    kept: list[int] = []
    for at, alike in enumerate(seeds @ seeds.T):
        if not kept or alike[kept].max() < 0.8:
            kept.append(at)
    sense, cosine = nearest(vectors, seeds[kept])
    return np.where(cosine > SAME_SENSE + 0.1, sense + 1, 0)


def subjects(vectors: Matrix) -> NDArray[np.uint8]:
    """The broadest components, each from 1 to 15 around 8, and two to a byte."""
    broadest = vectors[:, ::-1][:, :SUBJECT]
    steps = (np.clip(np.round(broadest / broadest.std() * STEPS), -7, 7) + 8).astype(np.uint8)
    return np.asarray(steps[:, 0::2] | steps[:, 1::2] << 4, dtype=np.uint8)


def main(dictionary: str, word_list: str, out: str, kept: str | None = None) -> None:
    han, stems = chinese(Path(dictionary)), english(Path(word_list))
    vectors = np.load(kept) if kept and Path(kept).exists() else embed([*han, *stems.values()])
    if kept:
        np.save(kept, vectors)
    vectors = aligned(vectors, len(han))
    table = np.zeros(len(vectors), ENTRY)
    table["hash"] = [
        xxhash.xxh3_64_intdigest(term.encode()) & 0xFFFFFFFF for term in [*han, *stems]
    ]
    table["sense"] = senses(vectors, len(han))
    table["subject"] = subjects(vectors)
    table = table[np.argsort(table["hash"], kind="stable")]
    Path(out).write_bytes(table.tobytes())
    print(f"{len(table)} words in {table['sense'].max()} senses")


if __name__ == "__main__":
    main(*sys.argv[1:])
