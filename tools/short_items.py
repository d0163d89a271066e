#!/usr/bin/env python3
"""Print made-up short items as JSON Lines, to measure a store of millions.

    tools/short_items.py 5000000 > items.jsonl

There are 2,000 a day. Each has ten words: some of its story's own, some of its subject's, and
some that any may have. A story has about eight items, within a few days.
"""

import datetime
import itertools
import json
import random
import sys

A_DAY = 2000
SUBJECTS = 40
SUBJECT_WORDS = 300
COMMON_WORDS = 20_000
OPEN_STORIES = 500
STORY_SIZE = 8


def word(number: int) -> str:
    letters = (("bdfgkmnprtvz"[number // 12**power % 12]) for power in range(6))
    return "".join(map(str.__add__, letters, "aoiuao")) + "k"


def main(count: int) -> None:
    chance, first_day = random.Random(0), datetime.date(2020, 1, 1)
    words = [word(number) for number in range(COMMON_WORDS + SUBJECTS * SUBJECT_WORDS)]
    common, unused = words[:COMMON_WORDS], itertools.count(len(words))
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, COMMON_WORDS + 1)))

    def story() -> list[str]:
        start = COMMON_WORDS + chance.randrange(SUBJECTS) * SUBJECT_WORDS
        own = [word(next(unused)) for _ in range(3)]
        return own + chance.sample(words[start : start + SUBJECT_WORDS], 5)

    stories = [story() for _ in range(OPEN_STORIES)]
    for number in range(count):
        at = chance.randrange(OPEN_STORIES)
        text = chance.sample(stories[at], 6) + chance.choices(common, cum_weights=zipf, k=4)
        day = first_day + datetime.timedelta(number // A_DAY)
        print(json.dumps({"id": f"i{number}", "time": str(day), "text": " ".join(text)}))
        if number % STORY_SIZE == 0:
            stories[at] = story()


if __name__ == "__main__":
    main(int(sys.argv[1]))
