"""Runs the program on a folder and a store of its own, and judges what comes back."""

import gzip
import json
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Result = subprocess.CompletedProcess[str]
Process = subprocess.Popen[str]

# Longer than this is a hang.
PATIENCE = 180


class BrokenPromise(Exception):
    """The program did something that it promises not to."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise BrokenPromise(fault)


def read_corpus(path: Path) -> list[Record]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


class Bench:
    def __init__(self, binary: Path, root: Path) -> None:
        self.binary, self.root = binary, root
        self.folder, self.store = root / "in", root / "store"
        # A program to run the binary under, with its arguments.
        self.wrapper: list[str] = []
        self.folder.mkdir()

    def reset(self) -> None:
        shutil.rmtree(self.store, ignore_errors=True)
        shutil.rmtree(self.folder)
        self.folder.mkdir()

    def write(self, name: str, records: Iterable[Record]) -> None:
        """Puts a file of records into the folder at one stroke, without their labels."""
        fields = ("id", "title", "time", "text")
        rows = ({key: record[key] for key in fields if key in record} for record in records)
        draft = self.root / "draft"
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        draft.write_text(text, encoding="utf-8")
        draft.replace(self.folder / name)

    @contextmanager
    def start(self, *arguments: str, quiet: bool = False) -> Iterator[Process]:
        """The running program, which is killed at the end of the block."""
        output = subprocess.DEVNULL if quiet else subprocess.PIPE
        command = [*self.wrapper, str(self.binary), "--db", str(self.store), *arguments]
        with subprocess.Popen(
            command, cwd=self.root, stdout=output, stderr=output, encoding="utf-8"
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def attempt(self, *arguments: str) -> Result:
        """Runs a command that may fail, but may not hang, crash or panic."""
        with self.start(*arguments) as process:
            try:
                out, err = process.communicate(timeout=PATIENCE)
            except subprocess.TimeoutExpired:
                raise BrokenPromise(f"{arguments} hangs") from None
        sane = process.returncode in (0, 1, 2) and "panicked" not in err
        require(sane, f"{arguments} crashed with {process.returncode}: {err}")
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def run(self, *arguments: str) -> str:
        result = self.attempt(*arguments)
        require(result.returncode == 0, f"{arguments} failed: {result.stderr}{result.stdout}")
        return result.stdout

    def export(self, *arguments: str) -> list[Record]:
        return [json.loads(line) for line in self.run("export", *arguments).split("\n") if line]

    def checked(self) -> dict[str, Record]:
        """The rows by key, of a store that must pass `check` and hold no document twice."""
        self.run("check")
        rows = self.export()
        by_key = {row["key"]: row for row in rows}
        require(len(by_key) == len(rows), "a document is there twice")
        return by_key

    def caught_up(self, daemon: Process) -> bool:
        """Waits until the daemon reports all as filed. False if it ends first."""
        while daemon.poll() is None:
            if (self.store / "socket").exists():
                status = self.attempt("status", "--wait", "--json")
                if status.returncode == 0 and json.loads(status.stdout)["watching"]:
                    return True
            time.sleep(0.03)
        return False

    def files(self) -> list[Path]:
        return sorted(path for path in self.store.rglob("*") if path.is_file())

    def size(self) -> int:
        while True:
            # A daemon may be deleting a generation.
            with suppress(FileNotFoundError):
                return sum(path.stat().st_size for path in self.files())


def f1(rows: dict[str, Record], records: Sequence[Record]) -> float:
    """B-cubed F1 against the corpus's labels. A document in no granule is a cluster of one."""
    pairs = [
        (label, rows[record["id"]][level] or record["id"])
        for record in records
        for level, label in record.get("gold", {}).items()
    ]
    labels, clusters = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    both = Counter(pairs)
    precision = sum(both[pair] / clusters[pair[1]] for pair in pairs) / len(pairs)
    recall = sum(both[pair] / labels[pair[0]] for pair in pairs) / len(pairs)
    return 2 * precision * recall / (precision + recall)
