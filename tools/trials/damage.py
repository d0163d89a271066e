"""Truncations and bit flips, in stores that were closed, opened again since, or killed."""

import shutil
import zlib
from collections import Counter
from pathlib import Path
from random import Random

from bench import Bench, Record, require


def run(bench: Bench, records: list[Record], count: int, random: Random) -> str:
    def keep(name: str) -> Path:
        return Path(shutil.copytree(bench.store, bench.root / name, ignore=lambda *_: ["socket"]))

    half = len(records) // 2
    bench.write("1.jsonl", records[:half])
    bench.run("index", "in")
    bench.write("2.jsonl", records[half:])
    with bench.start("watch", "in", quiet=True) as daemon:
        require(bench.caught_up(daemon), "the daemon ended")
    originals = [keep("killed")]
    bench.run("status")
    originals.append(keep("reopened"))
    word = "".join(filter(str.isalpha, records[0]["text"]))[:3]
    queries = [("search", "--json", word), ("export", "--text"), ("check",)]
    answers = [bench.run(*query) for query in queries]
    bench.run("compact")
    originals.append(keep("closed"))

    outcomes: Counter[str] = Counter()
    for nth in range(count):
        shutil.rmtree(bench.store)
        shutil.copytree(originals[nth % len(originals)], bench.store)
        harm = spoil(bench, random, truncate=nth % 2 == 0)
        before = checksums(bench)
        faults = []
        for query, answer in zip(queries, answers, strict=True):
            result = bench.attempt(*query)
            message = result.stderr + result.stdout
            if result.returncode == 0:
                require(result.stdout == answer, f"after {harm}, {query} is silently wrong")
            else:
                remedy = "granule restore" in message or "upgrade granule" in message
                require(remedy, f"after {harm}, {query} names no remedy: {message}")
                faults.append(query)
        require(not faults or ("check",) in faults, f"after {harm}, check passes")
        if not faults:
            outcomes["harmless"] += 1
        elif checksums(bench) == before:
            outcomes["reported, with the files untouched"] += 1
        else:
            # It opened, which tidies the log, and the damage was met in reading.
            outcomes["reported on reading the page"] += 1
    return f"{count} faults: " + "; ".join(f"{n} {what}" for what, n in outcomes.most_common())


def spoil(bench: Bench, random: Random, *, truncate: bool) -> str:
    """Harms one file, most often the large one, and says how."""
    files = [path for path in bench.files() if path.stat().st_size > 0]
    path = random.choices(files, [10 if path.name == "db" else 1 for path in files])[0]
    data = bytearray(path.read_bytes())
    at = random.randrange(len(data))
    if truncate:
        del data[at:]
    else:
        data[at] ^= 1 << random.randrange(8)
    path.write_bytes(data)
    return f"{'a cut' if truncate else 'a flip'} at {at} in {path.relative_to(bench.store)}"


def checksums(bench: Bench) -> dict[Path, int]:
    return {path: zlib.crc32(path.read_bytes()) for path in bench.files()}
