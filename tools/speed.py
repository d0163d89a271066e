#!/usr/bin/env python3
"""Measure granule's speed, memory and disk from outside, in units of the floor F.

    cargo build --release --bins --example corpus
    tools/speed.py zh-newswire.jsonl.gz [--copies 10] [--only index,files,daemon,extremes]

F is the time for one thread to parse the corpus and segment its text. Linux only.
"""

import argparse
import gzip
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

RELEASE = Path(__file__).resolve().parent.parent / "target" / "release"
GRANULE = os.environ.get("GRANULE", str(RELEASE / "granule"))
CORPUS = str(RELEASE / "examples" / "corpus")
QUERIES = ["台风 登陆", "新能源汽车", "巴以冲突 停火", "医院 儿童 肺炎", "冰雪旅游", "人工智能"]
PHRASES = ['"数字人民币"', '"新能源汽车"', '"人工智能"', '"临时停火"', '"肺炎支原体"', '"寒潮预警"']
BOOLEANS = [
    "华为 -手机",
    "(熊猫 OR 朱鹮) 日本",
    "大学 NOT 学生",
    "甘肃 AND 地震",
    '"一带一路" 铁路',
]
RUNS = 7
ROUNDS = 100
Record = dict[str, Any]


class Bench:
    """A corpus, a scratch folder, and the corpus's floor."""

    def __init__(self, scratch: Path, small: Path, copies: int) -> None:
        self.scratch, self.small, self.corpus = scratch, small, small
        self.db, self.copies = scratch / "db", copies
        if copies > 1:
            self.corpus = scratch / "grown.jsonl"
            grow(small, 0, copies, self.corpus)
        self.floor = self.small_floor = statistics.median(floor(small) for _ in range(3))
        if copies > 1:
            self.floor = floor(self.corpus)
        print(f"F = {self.floor:.2f} s; for one copy, {self.small_floor:.2f} s", flush=True)

    def ask(self, *args: str | Path) -> str:
        done = subprocess.run([GRANULE, "--db", self.db, *args], capture_output=True, check=False)
        if done.returncode > 1:
            raise RuntimeError(f"{args}: {done.stderr.decode()}")
        return done.stdout.decode()

    def report(self, name: str, seconds: float, unit: float | None = None, note: str = "") -> None:
        share = seconds / (unit or self.small_floor)
        print(f"{name:<44}{seconds:9.3f} s{share:9.3f} F  {note}", flush=True)

    def index_afresh(self, path: Path) -> tuple[float, str]:
        """The seconds that it takes, and a note of what else it costs."""
        shutil.rmtree(self.db, ignore_errors=True)
        os.sync()
        start = time.monotonic()
        child = subprocess.Popen([GRANULE, "--db", self.db, "index", path], stdout=subprocess.PIPE)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        if status:
            raise RuntimeError(f"index ended with status {status}")
        return seconds, (
            f"CPU {usage.ru_utime + usage.ru_stime:.1f} s, peak {usage.ru_maxrss / 1000:.0f} MB, "
            f"store {size(self.db) / 1e6:.0f} MB = {size(self.db) / size(path):.2f} x input"
        )

    def time_indexing(self, name: str, path: Path) -> None:
        """A shared machine's speed drifts, so each run is set against the floors on either side."""
        before = floor(self.corpus) if self.copies == 1 else self.floor
        for _ in range(RUNS if self.copies == 1 else 1):
            seconds, note = self.index_afresh(path)
            after = floor(self.corpus)
            self.report(name, seconds, (before + after) / 2, note)
            before = after

    def index(self) -> None:
        self.time_indexing("index from empty", self.corpus)
        self.report("index again", timed(lambda: self.ask("index", self.corpus)), self.floor)
        cold = statistics.median(timed(lambda: self.ask("tree")) for _ in range(5))
        self.report("tree with no daemon", cold)
        cold = statistics.median(timed(lambda: self.ask("search", "台风")) for _ in range(5))
        self.report("search with no daemon", cold)
        self.report("one row appended", statistics.median(map(self.append, range(5))), self.floor)

    def append(self, number: int) -> float:
        with self.corpus.open("a") as out:
            print(json.dumps({"id": f"more-{number}", "text": f"第{number}条补充消息"}), file=out)
        return timed(lambda: self.ask("index", self.corpus))

    def files(self) -> None:
        folder = self.scratch / "files"
        for number, record in enumerate(records(self.corpus)):
            path = folder / f"{number // 1000:04}" / f"{number:07} {record['time'][:10]}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{record['title']}\n\n{record['text']}")
        self.time_indexing("index separate files", folder)
        self.report("index them again", timed(lambda: self.ask("index", folder)), self.floor)
        with self.watching(folder) as process:
            before = cpu_seconds(process)
            time.sleep(60)
            print(f"idle daemon: {(cpu_seconds(process) - before) / 60:.2%} of a core", flush=True)

    def daemon(self) -> None:
        """Queries at rest, single drops, and queries while a whole corpus is filed.

        A grown store takes turns with one of a single copy, so that both meet the same drift.
        """
        benches = [self]
        if self.copies > 1:
            (self.scratch / "one").mkdir()
            benches.insert(0, Bench(self.scratch / "one", self.small, 1))
        with ExitStack() as daemons:
            clients = [daemons.enter_context(bench.client()) for bench in benches]
            for _, client in itertools.product(range(ROUNDS), clients):
                client.query("at rest")
            for number, client in itertools.product(range(ROUNDS), clients):
                client.drop(number)
            for client in clients:
                client.query_while_filing()
        for bench, client in zip(benches, clients, strict=True):
            print(f"p95 with {client.size} documents:")
            for name, taken in client.times.items():
                note = f"longest {max(taken):.3f} s of {len(taken)}"
                bench.report(name, p95(taken), note=note)

    @contextmanager
    def client(self) -> Iterator["Client"]:
        inbox, news = self.scratch / "inbox", self.scratch / "news.jsonl"
        inbox.mkdir()
        if not self.db.exists():
            self.ask("index", self.corpus)
        grow(self.small, self.copies, 1, news)
        with self.watching(inbox):
            yield Client(self.ask, inbox, news)

    def extremes(self) -> None:
        """If the time is linear, twice the documents take twice as long."""
        chosen = random.Random(0)

        def words(count: int, pool: int) -> list[str]:
            return [f"w{chosen.randrange(pool)}x" for _ in range(count)]

        kinds: dict[str, Callable[[], list[str]]] = {
            "one story": lambda: words(60, 150) + words(20, 100_000),
            "unrelated": lambda: words(80, 1_000_000),
        }
        for (name, text), count in itertools.product(kinds.items(), (10_000, 20_000, 40_000)):
            path = self.scratch / "extreme.jsonl"
            lines = (json.dumps({"text": " ".join(text())}) + "\n" for _ in range(count))
            path.write_text("".join(lines))
            seconds, note = self.index_afresh(path)
            self.report(f"{name}, {count} documents", seconds, note=note)

    @contextmanager
    def watching(self, folder: Path) -> Iterator[int]:
        command: list[str | Path] = [GRANULE, "--db", self.db, "watch", folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as daemon:
            assert daemon.stderr is not None
            next(line for line in daemon.stderr if line.startswith(b"Watching"))
            try:
                yield daemon.pid
            finally:
                self.ask("stop")


class Client:
    """Times commands that go to a daemon. `news` is a corpus that the store has not seen."""

    def __init__(self, ask: Callable[..., str], inbox: Path, news: Path) -> None:
        self.ask, self.inbox, self.news = ask, inbox, news
        self.random, self.times = random.Random(0), defaultdict[str, list[float]](list)
        self.drops = list(itertools.islice(records(news), 0, 50 * ROUNDS, 50))
        top = json.loads(ask("tree", "--json"))
        self.size = top["size"]
        self.ids = [node["id"] for theme in top["children"] for node in [theme, *theme["children"]]]

    def query(self, when: str) -> None:
        commands = {
            "tree": ["tree"],
            "show a granule": ["show", self.random.choice(self.ids)],
            "show a document": ["show", f"d{self.random.randint(1, self.size)}"],
            "search": ["search", self.random.choice(QUERIES)],
            "a phrase": ["search", self.random.choice(PHRASES)],
            "a boolean query": ["search", self.random.choice(BOOLEANS)],
            "status": ["status"],
        }
        for name, args in commands.items():
            self.times[f"{name}, {when}"].append(timed(partial(self.ask, *args)))

    def drop(self, number: int) -> None:
        marker, record = f"marker{number}x", self.drops[number]
        time.sleep(0.05)
        text = f"{record['title']}\n\n{record['text']} {marker}"
        (self.inbox / f"{number}.txt").write_text(text)
        start = time.monotonic()
        while not self.ask("search", marker):
            time.sleep(0.002)
        self.times["drop to search"].append(time.monotonic() - start)

    def query_while_filing(self) -> None:
        self.news.rename(self.inbox / self.news.name)
        waiter = threading.Thread(target=self.ask, args=("status", "--wait"))
        waiter.start()
        while waiter.is_alive():
            self.query("while filing")


def floor(corpus: Path) -> float:
    return float(subprocess.check_output([CORPUS, "floor", corpus]))


def grow(corpus: Path, first: int, copies: int, to: Path) -> None:
    with to.open("wb") as out:
        subprocess.run([CORPUS, "grow", corpus, str(first), str(copies)], stdout=out, check=True)


def records(path: Path) -> Iterator[Record]:
    with path.open(encoding="utf8") as lines:
        yield from map(json.loads, lines)


def timed(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def p95(times: list[float]) -> float:
    return sorted(times)[int(0.95 * (len(times) - 1) + 0.5)]


def size(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="a gzipped JSON Lines file of dated articles")
    parser.add_argument("--copies", type=int, default=1, help="grow the corpus this many times")
    parser.add_argument("--only", default="index,daemon,files,extremes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small = Path(scratch, "corpus.jsonl")
        with gzip.open(args.corpus) as source, small.open("wb") as out:
            shutil.copyfileobj(source, out)
        bench = Bench(Path(scratch), small, args.copies)
        parts = {
            "index": bench.index,
            "daemon": bench.daemon,
            "files": bench.files,
            "extremes": bench.extremes,
        }
        for part in args.only.split(","):
            parts[part]()


if __name__ == "__main__":
    main()
