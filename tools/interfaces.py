#!/usr/bin/env python3
"""Time every command, the page, the library and the Python package on one corpus, in seconds.

cargo build --release --bins --example corpus
tools/interfaces.py CORPUS.jsonl WORD

WORD is what to search for. The Python package is timed if it is installed.
"""

import argparse
import importlib
import importlib.util
import json
import statistics
import subprocess
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

from speed import CORPUS, GRANULE, timed

Work = Callable[[], object]


def run(db: Path, *args: str) -> bytes:
    return subprocess.run([GRANULE, "--db", db, *args], capture_output=True, check=True).stdout


def fetch(link: str, page: str) -> None:
    with urllib.request.urlopen(link + urllib.parse.quote(page, safe="?=")) as reply:
        reply.read()


def table(heading: str, works: dict[str, Work]) -> None:
    """Quick work is repeated, and gets its median."""
    print(heading)
    for name, work in works.items():
        times = [timed(work)]
        times += [timed(work) for _ in range(4 if times[0] < 0.5 else 0)]
        print(f"  {name:<28}{statistics.median(times):8.3f}  first {times[0]:.3f}", flush=True)


def commands(db: Path, lines: list[str], **words: str) -> dict[str, Work]:
    return {line: partial(run, db, *line.format(**words).split()) for line in lines}


def python_calls(db: Path, word: str) -> dict[str, Work]:
    if importlib.util.find_spec("granule") is None:
        return {}
    archive = importlib.import_module("granule").Archive(db)
    return {
        "search": partial(archive.search, word),
        "topics": archive.topics,
        "documents": archive.documents,
        "assign": partial(archive.assign, [word]),
    }


QUERIES = """status; tree; show {story}; show d500; search {word}; search {word} --by month; hot
    ; timeline {story}; similar d500; digest --peek; topics; topics --count 12; log; log --all
    ; export; report -o {scratch}/r.html; assign {scratch}/one.txt; rename {story} Ours"""
UPKEEP = ["check", "backup {scratch}/backup", "compact", "rebuild"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("word")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        db, inbox = Path(scratch, "db"), Path(scratch, "inbox")
        inbox.mkdir()
        Path(scratch, "one.txt").write_text(args.word)
        print(f"index {timed(partial(run, db, 'index', args.corpus)):.3f}")
        story = json.loads(run(db, "topics", "--json"))[0]["id"]
        words = {"story": story, "word": args.word, "scratch": scratch}
        queries = commands(db, [line.strip() for line in QUERIES.split(";")], **words)
        table("With no daemon", queries)
        watch = [GRANULE, "--db", str(db), "watch", "--web", str(inbox)]
        with subprocess.Popen(watch, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as daemon:
            assert daemon.stdout is not None and daemon.stderr is not None
            link = daemon.stdout.readline().decode().strip()
            next(line for line in daemon.stderr if line.startswith(b"Watching"))
            try:
                table("Through a daemon", queries)
                pages = ["", story, "d500", "hot", "digest", f"search?q={args.word}"]
                table("Pages", {f"/{page}": partial(fetch, link, page) for page in pages})
                table("Python, beside a daemon", python_calls(db, args.word))
            finally:
                run(db, "stop")
        print("The library, at first and again", flush=True)
        subprocess.run([CORPUS, "library", db, args.word], check=True)
        table("Upkeep", commands(db, UPKEEP, **words))


if __name__ == "__main__":
    main()
