"""Puts a store through kills, damage, full disks and a soak, and prints what came of each.

    python3 tools/trials target/release/granule CORPORA/zh-stories.jsonl.gz

The corpus is JSON Lines with `id`, `text` and `gold`. Exits with 1 if a promise is broken.
Linux only. Run it under `unshare -rm`, or as root, so that it can fill a tmpfs of its own.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import damage
import full_disk
import kills
import soak
from bench import Bench, BrokenPromise, read_corpus

# Each trial, and its size: a count, or for the soak a number of seconds.
TRIALS = {
    "kills": (kills.run, 500),
    "damage": (damage.run, 100),
    "disk": (full_disk.run, 20),
    "soak": (soak.run, 600),
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=TRIALS, help="run one trial")
    parser.add_argument("--scale", type=float, default=1.0, help="multiply each trial's size")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    records, broken = read_corpus(arguments.corpus), False
    for name, (trial, size) in TRIALS.items():
        if arguments.only not in (None, name):
            continue
        with tempfile.TemporaryDirectory(prefix="granule-trial-") as root:
            bench = Bench(arguments.binary.resolve(), Path(root).resolve())
            count = max(1, round(size * arguments.scale))
            try:
                outcome = trial(bench, records, count, random.Random(arguments.seed))
            except BrokenPromise as fault:
                outcome, broken = f"FAILED: {fault}", True
            print(f"{name}: {outcome}", flush=True)
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
