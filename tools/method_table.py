#!/usr/bin/env python3
"""Score the tree and every published method on zh-stories, and print a Markdown table."""

import argparse
import gzip
import json
import subprocess
import tempfile
from pathlib import Path

COLUMNS = ["Method", "Encoder", "Clusters", "B-cubed F1", "P", "R", "F", "Pm", "Pf", "Cost"]


def run(granule: list[str], *arguments: str) -> str:
    return subprocess.run(
        [*granule, *arguments], check=True, stdout=subprocess.PIPE, encoding="utf8"
    ).stdout


def print_row(method: str, encoder: str, scores: str, level: str) -> None:
    found = next(row for row in map(json.loads, scores.splitlines()) if row["level"] == level)
    by_label = found["detection"]
    shares = [
        found["b_cubed"]["f1"],
        *(by_label[key] for key in ("precision", "recall", "f", "miss")),
    ]
    cells = [
        method,
        encoder,
        str(found["clusters"] + found["alone"]),
        *(f"{share:.3f}" for share in shares),
        f"{by_label['false_alarm']:.4f}",
        f"{by_label['cost']:.3f}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds zh-stories.jsonl.gz")
    parser.add_argument("--granule", default="target/release/granule", help="the program")
    parser.add_argument("--quick", action="store_true", help="leave out the trained encoders")
    options = parser.parse_args()
    with gzip.open(options.corpora / "zh-stories.jsonl.gz", "rt", encoding="utf8") as lines:
        records = [json.loads(line) for line in lines]

    with tempfile.TemporaryDirectory() as scratch:
        news, labels = Path(scratch, "news.jsonl"), Path(scratch, "labels.jsonl")
        answers = [{"id": record["id"], "label": record.pop("gold")} for record in records]
        for path, rows in ((news, records), (labels, answers)):
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf8")
        granule = [options.granule, "--db", str(Path(scratch, "db"))]
        evaluate = [*granule, "eval", str(labels), "--json"]
        run(granule, "index", str(news))

        print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
        print_row("the tree's topics", "tfidf", run(evaluate), "topic")
        for encoder in ["tfidf"] if options.quick else ["tfidf", "autoencoder", "lda2vec"]:
            if encoder != "tfidf":
                run(granule, "train", encoder)
            for method in ("single-pass", "edge", "sp-htd"):
                scores = run(evaluate, "--method", method, "--encoder", encoder)
                print_row(method, encoder, scores, "cluster")


if __name__ == "__main__":
    main()
