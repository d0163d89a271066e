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


TEXTS = [
    "The ferry stops on Friday because of fog.",
    "A fire closed the north dock on Monday.",
    "Cranes were sold to a yard abroad.",
]


def test_joined_frames_keep_every_row(archive):
    first, second = (pd.DataFrame({"id": [1], "text": [text]}) for text in TEXTS[:2])
    rows = archive.add(pd.concat([first, second]))
    assert rows["id"].tolist() == ["d1", "d2"]
    assert archive.documents(text=True)["text"].tolist() == TEXTS[:2]


def test_long_ids_beside_a_missing_one_are_sent_whole(archive):
    ids = [1764000000000100001, 1764000000009900001, None]
    rows = archive.add([{"id": id_, "text": text} for id_, text in zip(ids, TEXTS, strict=True)])
    assert rows["key"].tolist()[:2] == [str(id_) for id_ in ids[:2]]
    floats = pd.DataFrame({"id": [2.0**60, 12.0, None], "text": ["otter", "heron", "stoat"]})
    assert archive.add(floats)["key"].tolist()[:2] == [str(2**60), "12"]
    assert len(archive.documents()) == 6


def test_a_zoned_time_keeps_its_day(archive):
    time = pd.Timestamp("2024-03-01 00:30:00.000000001", tz="Asia/Shanghai")
    rows = archive.add(pd.DataFrame({"text": TEXTS[:1], "date": [time]}))
    assert rows["time"][0].isoformat() == "2024-03-01T00:30:00+08:00"
    assert len(archive.search("", since="2024-03-01")) == 1


def test_the_callers_own_columns_survive(archive):
    table = pd.DataFrame({"text": TEXTS[:1], "title": "Fog", "topic": "ships", "source": "Gazette"})
    for rows in archive.add(table), archive.assign(table):
        assert rows.loc[0, ["own_topic", "source", "title"]].tolist() == ["ships", "Gazette", "Fog"]
        assert "own_title" not in rows


def test_documents_are_forgotten_by_id_or_by_query(archive):
    rows = archive.add(TEXTS)
    with pytest.raises(granule.BadArgumentError, match="1 document"):
        archive.forget(query="cranes")
    assert archive.forget(query="cranes", yes=True) == {"removed": 1}
    assert archive.forget(*rows["id"][:2]) == {"removed": 2}


def test_a_brief_is_edited_and_a_pattern_muted(archive):
    archive.add(ROOT / "fixtures/news")

    def stories(**options):
        return [it["granule"]["id"] for it in archive.digest(peek=True, **options)["topics"]]

    first, second, third, *_ = stories()
    assert stories(without=[first, second])[0] == third
    assert archive.mute("all", "NOT zebrafinch", reader="ann")[0]["name"] == "all"
    assert stories(reader="ann") == []
    assert archive.unmute("all", reader="ann") == []
