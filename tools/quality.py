#!/usr/bin/env python3
"""Score the tree on labelled corpora, and print the tables of docs/quality.md."""

import argparse
import gzip
import json
import random
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]

SETS = [
    *("zh-stories", "zh-stories-noisy", "en-headlines", "en-events"),
    *("zh-fudan", "zh-sina", "zh-emergencies", "en-bbc"),
    *("zh-titles", "en-questions", "en-crises", "en-ecb", "xl-stories", "xl-sentences"),
]
SWITCHES = ["time", "cohesion", "release", "generalize", "split", "refile", "reweigh"]
WEIGHTS = ["title = 1.0", "place = 1.0", "person = 1.2"]
INSTALMENTS = 8


def load(corpora: Path, name: str) -> list[Row]:
    with gzip.open(corpora / f"{name}.jsonl.gz", "rt", encoding="utf8") as lines:
        return [json.loads(line) for line in lines]


def index(granule: str, scratch: Path, records: Sequence[Row]) -> None:
    """Add records, without their labels, to the store in `scratch` in one run of the program."""
    source = scratch / f"{len(list(scratch.iterdir()))}.jsonl"
    unlabelled = ({key: row[key] for key in row if key != "gold"} for row in records)
    source.write_text("".join(f"{json.dumps(row)}\n" for row in unlabelled), encoding="utf8")
    subprocess.run(
        [granule, "--db", scratch / "db", "index", source], check=True, stdout=subprocess.DEVNULL
    )


def export(granule: str, scratch: Path, *options: str) -> dict[str, Row]:
    output = subprocess.check_output([granule, "--db", scratch / "db", "export", *options])
    return {row["key"]: row for row in map(json.loads, output.splitlines())}


def score(granule: str, records: list[Row], settings: str, cut: bool) -> float:
    """B-cubed F1 at the level of the labels, or with the tree `cut` into as many groups as labels.

    A document in no granule is a cluster of its own.
    """
    (level,) = records[0]["gold"]
    count = len({row["gold"][level] for row in records})
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if settings:
            (scratch / "db").mkdir(mode=0o700)
            (scratch / "db" / "granule.toml").write_text(settings, encoding="utf8")
        for part in range(INSTALMENTS):
            start, end = (len(records) * at // INSTALMENTS for at in (part, part + 1))
            index(granule, scratch, records[start:end])
        rows = export(granule, scratch, *(["--count", str(count)] if cut else []))
    field = "group" if cut else level
    pairs = [(row["gold"][level], rows[row["id"]][field] or row["id"]) for row in records]
    labels, clusters = (Counter(side) for side in zip(*pairs, strict=True))
    overlaps = Counter(pairs).items()
    precision = sum(n * n / clusters[cluster] for (_, cluster), n in overlaps) / len(pairs)
    recall = sum(n * n / labels[label] for (label, _), n in overlaps) / len(pairs)
    return 2 * precision * recall / (precision + recall)


def arrange(records: list[Row], order: str) -> list[Row]:
    if order == "shuffled":
        random.Random(1).shuffle(records)
    if order == "by label":
        records.sort(key=lambda row: str(row["gold"]))
    return records


def print_shape(granule: str, records: list[Row]) -> None:
    """How the tree browses, and how much of it the last twentieth of the records moves."""
    with tempfile.TemporaryDirectory() as folder:
        scratch, cut = Path(folder), len(records) * 95 // 100
        index(granule, scratch, records[:cut])
        before = export(granule, scratch)
        index(granule, scratch, records[cut:])
        after = export(granule, scratch)
    children: dict[str | None, set[str]] = defaultdict(set)
    for row in after.values():
        for parent, child in zip([None, *row["path"]], row["path"], strict=False):
            if parent is None or parent != row["topic"]:
                children[parent].add(child)
    print(f"top-level granules: {len(children.pop(None))}")
    print(f"widest theme: {max(map(len, children.values()))}")
    print(f"depth: {max(len(row['path']) for row in after.values())}")
    print(f"at the root: {sum(not row['path'] for row in after.values()) / len(after):.2%}")
    for level in ("topic", "theme"):
        kept = [row[level] == after[key][level] for key, row in before.items() if row[level]]
        print(f"keep their {level}: {sum(kept) / len(kept):.1%}")


def print_false_joins(granule: str, corpora: Path) -> None:
    """Topics that mix Chinese news with English news of years before, given the same three days."""
    days = ("2023-11-21", "2023-11-22", "2023-11-23")
    chinese = [row for row in load(corpora, "zh-newswire") if row["time"].startswith(days)]
    english = load(corpora, "en-bbc") + load(corpora, "en-ecb")
    chosen = random.Random(1)
    for size, samples in ((10, 20), (100, 5), (1000, 1)):
        mixed = topics = 0
        for _ in range(samples):
            ours = chosen.sample(chinese, size)
            theirs = chosen.sample(english, size)
            dated = [{**row, "time": twin["time"]} for row, twin in zip(theirs, ours, strict=True)]
            with tempfile.TemporaryDirectory() as folder:
                index(granule, Path(folder), sorted(ours + dated, key=lambda row: row["time"]))
                rows = export(granule, Path(folder))
            first, second = ({rows[row["id"]]["topic"] for row in side} for side in (ours, theirs))
            mixed += len(first & second - {None})
            topics += len((first | second) - {None})
        print(f"{samples} x {size} of each: {mixed} of {topics} topics mix the languages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the .jsonl.gz sets")
    parser.add_argument("table", choices=["scores", "count", "parts", "weights", "shape", "joins"])
    parser.add_argument("--sets", nargs="+", default=SETS, help="the labelled sets to score")
    parser.add_argument("--granule", default="target/release/granule", help="the program")
    options = parser.parse_args()
    if options.table == "shape":
        print_shape(options.granule, load(options.corpora, "zh-newswire"))
        return
    if options.table == "joins":
        print_false_joins(options.granule, options.corpora)
        return
    variants = {
        "scores": [(order, "") for order in ("as given", "shuffled", "by label")],
        "count": [("--count", "")],
        "parts": [(name, f"[experiment]\n{name} = false") for name in SWITCHES],
        "weights": [(change, f"[weights]\n{change}") for change in WEIGHTS],
    }
    print(f"| | {' | '.join(options.sets)} |\n{'|---' * (len(options.sets) + 1)}|")
    for name, settings in variants[options.table]:
        sets = (arrange(load(options.corpora, corpus), name) for corpus in options.sets)
        cut = options.table == "count"
        cells = [f"{score(options.granule, records, settings, cut):.3f}" for records in sets]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
