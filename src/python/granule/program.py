"""Runs the bundled program."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from .errors import BY_KIND, BadArgumentError

FAILED = 2


@cache
def program() -> str:
    """The program that was installed with this package, whatever is on the path."""
    return next(
        str(file.locate()) for file in metadata.files("granule") or () if file.name == "granule"
    )


def flags(options: dict[str, object]) -> list[str]:
    """Keyword arguments as the command's options. `within` stands for `--in`, and a list repeats one."""
    written: list[str] = []
    for key, given in options.items():
        name = "--" + ("in" if key == "within" else key.replace("_", "-"))
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                written.append(name if value is True else f"{name}={value}")
    return written


def run(store: Path, arguments: list[str], records: str = "") -> str:
    """Returns what a command prints. Its progress and notes go to standard error."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(records.encode(errors="replace"))
        given.seek(0)
        command = [program(), "--db", os.fspath(store), "--embedded", *arguments]
        with subprocess.Popen(
            command,
            stdin=given,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf8",
            start_new_session=True,
        ) as process:
            try:
                failure = follow(process)
            except KeyboardInterrupt:
                # It ends at its next commit, and what it has filed stays.
                process.send_signal(signal.SIGINT)
                process.wait()
                raise
        if process.returncode not in (0, 1):
            # Only a mistake in the arguments is reported without its kind.
            untyped = BadArgumentError if process.returncode == FAILED else BY_KIND["other"]
            raise BY_KIND.get(failure.get("kind", ""), untyped)(failure["error"])
        printed.seek(0)
        return printed.read().decode()


def follow(process: "subprocess.Popen[str]") -> dict[str, Any]:
    """Shows a command's progress and notes until it ends, and returns its failure, if any."""
    failure: dict[str, Any] = {"error": ""}
    shown = False
    for line in process.stderr or ():
        if line.startswith('{"progress":'):
            progress = json.loads(line)["progress"]
            share = progress["done"] / max(progress["total"], 1)
            print(f"\r{progress['task']} {share:.0%}", end="", file=sys.stderr, flush=True)
            shown = True
        elif line.startswith('{"error":'):
            failure = json.loads(line)
        elif line.startswith("error: ") or failure["error"]:
            failure["error"] += line
        else:
            print(line, end="", file=sys.stderr)
    if shown:
        print("\r" + " " * 24, end="\r", file=sys.stderr)
    return failure
