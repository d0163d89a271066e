"""A store, with DataFrames in and out."""

import datetime
import html
import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal, final

import numpy as np
import pandas as pd

from .program import flags, run

Data = (
    pd.DataFrame | pd.Series | os.PathLike[str] | Iterable[str | dict[str, Any] | os.PathLike[str]]
)
Options = dict[str, object] | None
TIMES = ("time", "first", "last")
# The search's limit that stands for all.
EVERY = 2**32
# Python writes a float this large with an exponent.
EXPONENT_FROM = 1e16
# The commands that are methods of the same names, each with whether it prints a line for each item.
COMMANDS = dict.fromkeys(("log", "alerts", "detect"), True) | dict.fromkeys(
    (
        *("status", "tree", "show", "hot", "digest", "timeline", "similar", "report"),
        *("rename", "move", "merge", "new", "split", "pin", "unpin", "unfold", "undo"),
        *("track", "untrack", "mute", "unmute", "forget", "eval", "train"),
        *("check", "compact", "rebuild", "backup", "restore", "stop"),
    ),
    False,
)


def frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Rows with their times as pandas' own: in the offset that they share, or else in UTC."""
    table = pd.DataFrame(rows)
    for name in table.columns.intersection(list(TIMES)):
        shared = table[name].dropna().astype(str).str[-6:].nunique() == 1
        table[name] = pd.to_datetime(table[name], utc=not shared, format="ISO8601", errors="coerce")
    return table


def lines(text: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads("[" + text.rstrip("\n").replace("\n", ",") + "]")
    return rows


def table_or_paths(data: Data) -> pd.DataFrame | list[str]:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame("text")
    if isinstance(data, str):
        return table_or_paths([Path(data)] if os.path.exists(data) else [data])
    items = [data] if isinstance(data, os.PathLike) else list(data)
    paths = [os.path.realpath(item) for item in items if isinstance(item, os.PathLike)]
    if paths and len(paths) == len(items):
        return paths
    rows = [item if isinstance(item, dict) else {"text": item} for item in items]
    # pandas would make floats of whole numbers that stand beside a gap.
    table = pd.DataFrame(rows, dtype=object)
    return table.astype(table.dropna(axis=1).infer_objects().dtypes.to_dict())


def exact(value: object) -> object:
    """A cell for JSON, with every digit of a number, and a time in its own zone."""
    if isinstance(value, str | bool):
        return value
    if isinstance(value, dict):
        return {str(name): exact(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray):
        return [exact(inner) for inner in value]
    if value is None or value is pd.NA or value != value:  # noqa: PLR0124 - NaN and NaT
        return None
    if isinstance(value, np.datetime64):
        return pd.Timestamp(value).isoformat()
    if isinstance(value, np.generic):
        return exact(value.item())
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, float) and abs(value) >= EXPONENT_FROM:
        return str(int(value)) if value.is_integer() else None
    return str(value)


def records(table: pd.DataFrame, text: str | None) -> str:
    if text is not None:
        table = table.drop(columns=[text, "text"], errors="ignore").assign(text=table[text])
    names = [str(name) for name in table.columns]
    rows = table.itertuples(index=False, name=None)
    return json.dumps(
        [dict(zip(names, map(exact, row), strict=True)) for row in rows], ensure_ascii=False
    )


def beside(table: pd.DataFrame, rows: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each of the caller's, on its index, and then the caller's own columns.

    One whose name is taken, by other values, gets `own_` before it.
    """
    own = table.reset_index(drop=True)
    # These rows come from no file, so the caller's `source` is the only one.
    found = frame(rows).drop(columns=own.columns.intersection(["source"]), errors="ignore")
    for name in own.columns.intersection(found.columns):
        if list(map(exact, own[name])) == list(map(exact, found[name])):
            own = own.drop(columns=name)
            continue
        free = f"own_{name}"
        while free in own.columns:
            free = f"own_{free}"
        own = own.rename(columns={name: free})
    return pd.concat([found, own], axis=1).set_axis(table.index)


@final
class Archive:
    """The store in a folder, which `add` makes. It works beside a daemon, and holds no lock.

    Every command of the program is a method of the same name. Its options are keyword arguments,
    with `within` for `--in`, and it returns the command's JSON: `archive.timeline("g45", limit=5)`.
    """

    def __init__(self, path: str | os.PathLike[str] = ".granule") -> None:
        self.path = Path(path).absolute()

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *_: object) -> None:
        """Every call is durable when it returns, so there is nothing to close."""

    def _ask(
        self, command: str, *arguments: object, given: str = "", options: Options = None
    ) -> str:
        return run(
            self.path, [command, "--json", *flags(options or {}), "--", *map(str, arguments)], given
        )

    def add(self, data: Data, text: str | None = None) -> pd.DataFrame:
        """Files a DataFrame, strings, dicts or `Path`s, and returns their rows.

        `text` names the text's column, if that is not clear. Rows that were added before are not
        added again, and a row with nothing to file has no `id`.
        """
        table = table_or_paths(data)
        if isinstance(table, list):
            self._ask("index", *table)
            inside = tuple(path + os.sep for path in table)
            rows = lines(self._ask("export"))
            return frame(
                [r for r in rows if r["source"] and (r["source"] + os.sep).startswith(inside)]
            )
        if table.empty:
            return table
        ids = json.loads(self._ask("index", "-", given=records(table, text)))["ids"]
        first = min(filter(None, ids), key=lambda id_: int(id_[1:]), default=None)
        by_id = {row["id"]: row for row in lines(self._ask("export", options={"from": first}))}
        return beside(table, [by_id.get(id_, {}) for id_ in ids])

    def assign(self, data: Data, text: str | None = None) -> pd.DataFrame:
        """Where each document would be filed. The store stays as it is."""
        table = table_or_paths(data)
        if isinstance(table, list):
            return frame(lines(self._ask("assign", *table)))
        if table.empty:
            return table
        by_row = {
            row["row"]: row for row in lines(self._ask("assign", "-", given=records(table, text)))
        }
        return beside(table, [by_row.get(nth + 1, {}) for nth in range(len(table))])

    def documents(
        self, *, text: bool = False, count: int | None = None, **options: object
    ) -> pd.DataFrame:
        """A row for each document. With `count`, each has its `group`, as `topics` cuts them."""
        return frame(lines(self._ask("export", options={"text": text, "count": count, **options})))

    def search(self, query: str = "", *, limit: int = EVERY, **options: object) -> pd.DataFrame:
        """The documents that a query admits, best first; with `by` or `count`, their numbers."""
        found = json.loads(self._ask("search", query, options={"limit": limit, **options}))
        return frame(found if isinstance(found, list) else [found])

    def topics(
        self,
        level: Literal["theme", "topic", "event"] | None = None,
        count: int | None = None,
        by: str | None = None,
        **options: object,
    ) -> pd.DataFrame:
        """The table of a level, or of exactly `count` groups. `by` gives a row for each value too."""
        return frame(
            json.loads(
                self._ask("topics", options={"level": level, "count": count, "by": by, **options})
            )
        )

    def __getattr__(self, command: str) -> Callable[..., Any]:
        if command not in COMMANDS:
            raise AttributeError(command)

        def method(*arguments: object, **options: object) -> object:
            printed = self._ask(command, *arguments, options=options)
            return lines(printed) if COMMANDS[command] else json.loads(printed or "null")

        return method

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *COMMANDS]

    def __repr__(self) -> str:
        return f"Archive({os.fspath(self.path)!r})"

    def _repr_html_(self) -> str:
        tree = run(self.path, ["tree"]) if self.path.exists() else "No documents yet"
        return f"<pre>{html.escape(tree)}</pre>"
