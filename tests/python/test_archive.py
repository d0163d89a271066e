"""The installed package, on the sample news."""

import re
import shutil
from pathlib import Path

import granule
import pandas as pd
import pytest
from granule import plot

ROOT = Path(__file__).parents[2]


@pytest.fixture
def archive(tmp_path):
    with granule.Archive(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def posts():
    said = ["台风青鸾今晨登陆屿宁", None, "台风青鸾登陆后屿宁停电", "The ferry fares rise"]
    dates = pd.to_datetime(["2024-05-19", None, None, "2024-03-05"])
    table = {"said": said, "date": dates, "likes": [3, float("nan"), 5, 1]}
    return pd.DataFrame(table, index=list("wxyz"))


def test_a_frame_comes_back_on_its_index_and_is_added_once(archive, posts):
    rows = archive.add(posts, text="said")
    assert list(rows.index) == list("wxyz")
    assert rows["id"].isna().tolist() == [False, True, False, False]
    assert rows["likes"].equals(posts["likes"])
    assert rows.loc["w", "topic"] == rows.loc["y", "topic"]
    assert str(rows.loc["z", "time"].date()) == "2024-03-05"
    assert archive.add(posts, text="said")["id"].equals(rows["id"])
    assert len(archive.documents()) == 3


def test_assigning_changes_nothing(archive, posts):
    topic = archive.add(posts, text="said").loc["w", "topic"]
    assert archive.assign(["屿宁因台风青鸾停课"])["topic"].tolist() == [topic]
    assert archive.status()["documents"] == 3


def test_errors_are_typed(archive):
    with pytest.raises(granule.NotFoundError):
        archive.documents()
    archive.add(["台风登陆"])
    with pytest.raises(granule.BadArgumentError, match="not closed"):
        archive.search("(台风")
    with pytest.raises(granule.BadArgumentError, match="--colour"):
        archive.tree(colour=True)
    with pytest.raises(granule.NotFoundError):
        archive.show("d99")
    assert archive.search("-轮渡")["id"].tolist() == ["d1"]


def test_figures_show_the_topics(archive):
    rows = archive.add(ROOT / "fixtures/news")
    assert archive.topics(count=4)["size"].sum() == len(rows)
    archive.rename(archive.topics()["id"][0], "<b>台风</b>")
    assert plot.largest(archive).data[0].y[-1].endswith("&lt;b&gt;台风&lt;/b&gt;")
    assert len(plot.over_time(archive, top=3).data) == 3
    assert sum(sum(bars.y) for bars in plot.by_field(archive, "month", top=1).data) > 0
    assert plot.treemap(archive).data[0].values[0] == len(rows)
    assert "&lt;b&gt;台风" in archive._repr_html_()


def test_the_manual_runs(tmp_path, monkeypatch):
    shutil.copy(ROOT / "fixtures/news/wire.jsonl", tmp_path)
    monkeypatch.chdir(tmp_path)
    pd.read_json("wire.jsonl", lines=True).to_csv("news.csv", index=False)
    names = {}
    for example in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    ):
        exec(example, names)
    assert names["months"]["documents"].sum() == len(names["news"])
