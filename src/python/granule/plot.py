"""Figures, as Plotly's. A browser draws them, so Chinese labels need no font to be set up."""

import html
from typing import Any

import pandas as pd
import plotly.express as px
from plotly.graph_objects import Figure

from .archive import Archive


def _named(topics: pd.DataFrame, top: int) -> pd.DataFrame:
    """The largest topics, with names that are distinct and that Plotly will not take for markup."""
    topics = topics[topics["id"].isin(topics["id"].unique()[:top])]
    return topics.assign(topic=topics["id"] + " " + topics["label"].map(html.escape))


def largest(archive: Archive, top: int = 15, **options: Any) -> Figure:
    """Bars of the largest topics. `options` are those of `Archive.topics`."""
    topics = _named(archive.topics(**options), top)
    return px.bar(topics[::-1], x="size", y="topic", orientation="h", labels={"size": "documents"})


def over_time(archive: Archive, by: str = "month", top: int = 8, **options: Any) -> Figure:
    """A line for each of the largest topics, by `day`, `week` or `month`."""
    topics = _named(archive.topics(by=by, **options), top).dropna(subset="value")
    topics = topics.assign(value=pd.to_datetime(topics["value"]))
    counts = topics.pivot_table(index="value", columns="topic", values="documents", sort=False)
    every = counts.sort_index().asfreq({"day": "D", "week": "W-MON", "month": "MS"}[by]).fillna(0)
    return px.line(every.rename_axis(index=by), markers=True, labels={"value": "documents"})


def by_field(archive: Archive, field: str, top: int = 8, **options: Any) -> Figure:
    """The largest topics' documents by a field, such as `outlet`."""
    topics = _named(archive.topics(by=field, **options), top).dropna(subset="value")
    topics = topics.assign(value=topics["value"].map(html.escape))
    return px.bar(topics, x="value", y="documents", color="topic", labels={"value": field})


def treemap(archive: Archive, depth: int = 2) -> Figure:
    """The top levels of the tree, with areas for sizes."""
    rows, below = [], [("", archive.tree(depth=depth))]
    while below:
        parent, node = below.pop()
        rows.append((node["id"], parent, html.escape(node["label"]), node["size"]))
        below.extend((node["id"], child) for child in node["children"])
    table = pd.DataFrame(rows, columns=["id", "parent", "label", "size"])
    return px.treemap(
        table, ids="id", parents="parent", names="label", values="size", branchvalues="total"
    )
