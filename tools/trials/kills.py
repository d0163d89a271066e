"""SIGKILL at random moments of filing, opening, compacting, rebuilding and restoring."""

import signal
import threading
import time
from collections import Counter
from collections.abc import Sequence
from random import Random

from bench import Bench, Record, f1, require

F1_TOLERANCE = 0.015
# After one large file, enough small ones for the index's segments to be merged.
SMALL_FILES = 9
COMMANDS = {
    "index": ("index", "in"),
    "watch": ("watch", "in"),
    "status": ("status",),
    "compact": ("compact",),
    "rebuild": ("rebuild",),
    "backup": ("backup", "saved"),
    "restore": ("restore", "--force", "saved"),
}


class Killer:
    def __init__(self, bench: Bench, random: Random) -> None:
        self.bench, self.random = bench, random
        self.kills: Counter[str] = Counter()
        # About how long each command takes, so that kills fall all over its run on any machine.
        self.seconds = dict.fromkeys(COMMANDS, 0.2)
        # What the store must hold, and the ids that it has shown.
        self.promised: set[str] = set()
        self.ids: dict[str, str] = {}

    def strike(self, name: str) -> bool:
        """Runs a command, and kills it at a random moment. True if it did its work first."""
        start = time.monotonic()
        with self.bench.start(*COMMANDS[name], quiet=True) as process:
            timer = threading.Timer(self.random.uniform(0, self.seconds[name]), process.kill)
            timer.start()
            done = self.bench.caught_up(process) if name == "watch" else process.wait() == 0
            timer.cancel()
        killed = process.returncode == -signal.SIGKILL
        require(killed or done, f"{name} failed with {process.returncode}")
        self.kills[name] += killed
        taken = time.monotonic() - start
        self.seconds[name] = (
            max(taken, 0.8 * self.seconds[name]) if done else 1.15 * self.seconds[name]
        )
        return done

    def verify(self) -> dict[str, Record]:
        rows = self.bench.checked()
        require(self.promised <= rows.keys(), "a document that was reported as filed is lost")
        ids = {key: row["id"] for key, row in rows.items()}
        require(self.ids.items() <= ids.items(), "a document was lost, or changed its id")
        self.ids = ids
        return rows

    def sometimes_verify(self) -> None:
        # Otherwise no kill would fall in the recovery from the one before.
        if (self.bench.store / "HEAD").exists() and self.random.random() < 0.7:
            self.verify()

    def round(self, files: Sequence[Sequence[Record]]) -> dict[str, Record]:
        """Files a corpus under fire, and returns the rows that it comes to."""
        self.bench.reset()
        self.promised, self.ids = set(), {}
        for nth, records in enumerate(files):
            self.bench.write(f"{nth:02}.jsonl", records)
            while not self.strike(self.random.choice(["index", "index", "watch"])):
                self.sometimes_verify()
            self.promised |= {record["id"] for record in records}
            self.strike(self.random.choice(["status", "compact"]))
            self.sometimes_verify()
        rows = self.verify()
        self.bench.run(*COMMANDS["backup"])
        for name in ["backup", "restore", "rebuild"] * 2:
            self.strike(name)
            self.verify()
        return rows


def run(bench: Bench, records: list[Record], count: int, random: Random) -> str:
    large = len(records) * 2 // 3
    step = -((large - len(records)) // SMALL_FILES)
    files = [records[:large]] + [records[at : at + step] for at in range(large, len(records), step)]
    for nth, file in enumerate(files):
        bench.write(f"{nth:02}.jsonl", file)
        bench.run("index", "in")
    calm = f1(bench.checked(), records)

    killer, scores = Killer(bench, random), []
    while killer.kills.total() < count:
        scores.append(f1(killer.round(files), records))
    kinds = ", ".join(f"{kills} of {name}" for name, kills in killer.kills.most_common())
    outcome = (
        f"{killer.kills.total()} kills ({kinds}) over {len(scores)} runs: nothing lost, doubled or "
        f"unopenable. F1 {min(scores):.3f} to {max(scores):.3f}, against {calm:.3f} calm"
    )
    require(all(abs(score - calm) <= F1_TOLERANCE for score in scores), outcome)
    return outcome
