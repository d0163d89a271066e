#!/usr/bin/env python3
"""Compare the counts of `search` with a plain scan, for words and phrases drawn from a corpus."""

import argparse
import json
import random
import re
import subprocess
import tempfile
import unicodedata
from pathlib import Path

import jieba

from quality import index, load

HAN = "[\u4e00-\u9fff]"


def draw(texts: list[str], chance: random.Random, phrase: bool) -> str:
    """A word, or three to six Chinese characters wherever words end, or two or three English words."""
    chinese = f"{HAN}{{{chance.randint(3, 6)}}}"
    english = rf"(?<= )[a-z]+(?: [a-z]+){{{chance.randint(1, 2) if phrase else 0}}}(?= )"
    while True:
        text = chance.choice(texts)
        if not re.search(HAN, text):
            found = re.findall(english, text)
        elif phrase:
            found = re.findall(chinese, text)
        else:
            found = [word for word in jieba.cut(text) if re.fullmatch(HAN + "{2,}", word)]
        if found:
            return str(chance.choice(found))


def scan(texts: dict[str, str], sought: str) -> set[str]:
    if not sought.isascii():
        return {name for name, text in texts.items() if sought in text}
    words = sought.split()
    pattern, rare = re.compile(r"\b" + r"\s+".join(words) + r"\b"), max(words, key=len)
    return {name for name, text in texts.items() if rare in text and pattern.search(text)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds the .jsonl.gz sets")
    parser.add_argument("set", help="such as zh-newswire")
    parser.add_argument("--count", type=int, default=100, help="of words, and of phrases")
    parser.add_argument("--granule", default="target/release/granule", help="the program")
    options, chance = parser.parse_args(), random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        index(options.granule, Path(scratch), load(options.corpora, options.set))

        def export(*arguments: str) -> list[dict[str, str]]:
            command = [options.granule, "--db", f"{scratch}/db", "export", *arguments]
            return list(map(json.loads, subprocess.check_output(command).splitlines()))

        texts = {
            row["id"]: unicodedata.normalize("NFKC", f"{row['title']}\n{row['text']}").lower()
            for row in export("--text")
        }
        for phrase in (False, True):
            right = missed = extra = close = 0
            for _ in range(options.count):
                sought = draw(list(texts.values()), chance, phrase)
                query = f'"{sought}"' if phrase else sought
                found, wanted = {row["id"] for row in export("--query", query)}, scan(texts, sought)
                right += len(found & wanted)
                missed += len(wanted - found)
                extra += len(found - wanted)
                close += len(found ^ wanted) <= len(wanted) / 100
            print(
                f"{'phrases' if phrase else 'words'}: recall {right / (right + missed):.4f}, "
                f"precision {right / (right + extra):.4f}, {close} of {options.count} within 1%"
            )


if __name__ == "__main__":
    main()
