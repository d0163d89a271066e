"""Adds, edits and deletions without end, while clients query the daemon.

Every file has five records that bear its name and version. A file changes in one commit, so an
answer with only some of its records, or with two versions, has seen half a batch.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

from bench import Bench, Record, require

CLIENTS = 8
RECORDS = 5
FILES = 300
SECONDS_A_CHANGE = 0.1
SECONDS_A_QUERY = 0.6
# The peaks come from compactions, which are over between two changes.
SECONDS_A_SAMPLE = 0.01
# How far the second half's peak may exceed the first half's. The daemon compacts now and then.
GROWTH = 1.15


def tag(number: int) -> str:
    """A word that only one file has, and that stemming leaves alone."""
    return "zq" + "".join("bcdfgkmnpr"[int(digit)] for digit in f"{number:06}") + "k"


def versions(rows: Iterable[Record]) -> dict[str, str]:
    """The version of each file that the rows are from."""
    seen = defaultdict(list)
    for row in rows:
        seen[Path(row["source"]).stem].append(row["title"].split()[-1])
    for name, found in seen.items():
        require(found == found[:1] * RECORDS, f"half a batch: {name} has versions {found}")
    return {name: found[0] for name, found in seen.items()}


class Soak:
    def __init__(self, bench: Bench, records: list[Record], random: Random) -> None:
        self.bench, self.records, self.random = bench, records, random
        self.files: dict[str, str] = {}
        self.made = self.changes = 0
        self.over = threading.Event()

    def write(self, name: str) -> None:
        version = self.files[name] = str(self.changes)
        chosen = self.random.sample(self.records, RECORDS)
        stamped = (
            record | {"id": str(nth), "title": f"{record.get('title', '')} {name} {version}"}
            for nth, record in enumerate(chosen)
        )
        self.bench.write(f"{name}.jsonl", stamped)

    def add(self) -> None:
        self.made += 1
        self.write(tag(self.made))

    def change(self) -> None:
        self.changes += 1
        name = self.random.choice(list(self.files))
        if self.random.random() < 0.4:
            self.write(name)
        elif len(self.files) <= FILES:
            self.add()
        else:
            del self.files[name]
            (self.bench.folder / f"{name}.jsonl").unlink()

    def query(self, random: Random) -> None:
        kind = random.choices(["search", "status", "tree", "export", "check"], [110, 60, 25, 4, 1])
        match kind[0]:
            case "search":
                word = tag(random.randint(max(1, self.made - FILES), self.made))
                result = self.bench.attempt("search", "--json", word)
                require(result.returncode < 2, f"search failed: {result.stderr}")
                versions(json.loads(result.stdout))
            case "status":
                documents = json.loads(self.bench.run("status", "--json"))["documents"]
                require(documents % RECORDS == 0, f"half a batch: {documents} documents")
            case "export":
                versions(self.bench.export())
            case other:
                self.bench.run(other)

    def client(self, seed: float) -> int:
        random, queries = Random(seed), 0
        try:
            while not self.over.wait(random.uniform(0, 2 * SECONDS_A_QUERY)):
                self.query(random)
                queries += 1
        finally:
            self.over.set()
        return queries


def resident(process: int) -> int:
    status = Path(f"/proc/{process}/status").read_text(encoding="utf-8")
    return int(status.split("VmRSS:")[1].split()[0]) << 10


def sample(soak: Soak, process: int) -> dict[str, list[int]]:
    memory, disk = [], []
    while not soak.over.wait(SECONDS_A_SAMPLE):
        memory.append(resident(process))
        disk.append(soak.bench.size())
    return {"memory": memory, "disk": disk}


def quarters(samples: list[int]) -> list[float]:
    size = len(samples) / 4
    return [max(samples[int(nth * size) : int((nth + 1) * size)]) / 1e6 for nth in range(4)]


def run(bench: Bench, records: list[Record], seconds: int, random: Random) -> str:
    soak = Soak(bench, records, random)
    for _ in range(FILES):
        soak.add()
    with bench.start("watch", "in", quiet=True) as daemon, ThreadPoolExecutor(CLIENTS + 1) as pool:
        require(bench.caught_up(daemon), "the daemon ended")
        clients = [pool.submit(soak.client, random.random()) for _ in range(CLIENTS)]
        samples = pool.submit(sample, soak, daemon.pid)
        end = time.monotonic() + seconds
        try:
            while time.monotonic() < end and not soak.over.wait(SECONDS_A_CHANGE):
                require(daemon.poll() is None, "the daemon ended")
                soak.change()
        finally:
            soak.over.set()
        queries = sum(client.result() for client in clients)
        require(bench.caught_up(daemon), "the daemon ended")
        bench.run("stop")
    bench.run("check")
    require(versions(bench.export()) == soak.files, "the store does not mirror the folder")

    curves = {name: quarters(taken) for name, taken in samples.result().items()}
    shown = (f"{name} " + ", ".join(f"{mb:.0f}" for mb in curve) for name, curve in curves.items())
    outcome = (
        f"{soak.changes} changes and {queries} queries in {seconds} s: no error, and no half batch. "
        f"Peak MB by quarter: {'; '.join(shown)}"
    )
    require(all(max(curve[2:]) <= GROWTH * max(curve[:2]) for curve in curves.values()), outcome)
    return outcome
