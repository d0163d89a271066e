"""The disk fills at points all through a run of `index`, `watch` or `compact`."""

import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from bench import Bench, Record, require


def mount(*arguments: object) -> bool:
    command = ["mount", *map(str, arguments)]
    return subprocess.run(command, stderr=subprocess.DEVNULL, check=False).returncode == 0


@contextmanager
def room(bench: Bench, size: int, *, tmpfs: bool) -> Iterator[None]:
    """Lets the store grow by about `size` bytes."""
    disk = bench.store.parent
    if tmpfs:
        size += shutil.disk_usage(disk).used
        require(mount("-o", f"remount,size={size}", disk), "the tmpfs cannot be resized")
    else:
        bench.wrapper = ["prlimit", f"--fsize={size}"]
    yield
    bench.wrapper = []
    if tmpfs:
        mount("-o", "remount,size=50%", disk)


def run(bench: Bench, records: list[Record], count: int, random: Random) -> str:
    disk = bench.root / "disk"
    disk.mkdir()
    bench.store = disk / "store"
    tmpfs = mount("-t", "tmpfs", "tmpfs", disk)
    try:
        stopped = fill(bench, records, count, random, tmpfs=tmpfs)
    finally:
        if tmpfs:
            subprocess.run(["umount", str(disk)], check=False)
    kinds = ", ".join(f"{n} in {name}" for name, n in stopped.most_common())
    means = "a full tmpfs" if tmpfs else "a limit on file size"
    return f"{count} failed writes ({kinds}), by {means}: each was reported, and each recovered"


def fill(
    bench: Bench, records: list[Record], count: int, random: Random, *, tmpfs: bool
) -> Counter[str]:
    first = len(records) // 10
    bench.write("1.jsonl", records[:first])
    bench.run("index", "in")
    promised = bench.checked().keys()
    start, base = shutil.copytree(bench.store, bench.root / "start"), bench.size()
    bench.write("2.jsonl", records[first:])
    bench.run("index", "in")
    growth = bench.size() - base

    stopped: Counter[str] = Counter()
    while stopped.total() < count:
        nth = stopped.total()
        command = [("index", "in"), ("watch", "in"), ("index", "in"), ("compact",)][nth % 4]
        # Compacting follows a point that recovered, and so has the whole corpus to copy.
        if command != ("compact",):
            shutil.rmtree(bench.store)
            shutil.copytree(start, bench.store)
        # Short of the whole, since the log's size varies from run to run.
        size = int(0.7 * growth * (nth + random.random()) / count) + 4096
        with room(bench, size, tmpfs=tmpfs):
            result = bench.attempt(*command)
            reported = result.returncode == 2 and "cannot write to the store" in result.stderr
            require(reported, f"{command} with {size} bytes of room: {result.stderr}")
            query = bench.attempt("status")
            clear = query.returncode == 0 or "cannot write to the store" in query.stderr
            require(clear, f"a query on a full disk: {query.stderr}")
        require(promised <= bench.checked().keys(), "a document is lost")
        bench.run("index", "in")
        require(len(bench.checked()) == len(records), "filing did not carry on to the end")
        stopped[command[0]] += 1
    return stopped
