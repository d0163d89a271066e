"""Remakes the fixture of the store's current format, which `tests/cli/format.rs` opens.

    cargo build && python3 tools/format_fixture.py target/debug/granule

The archive holds a small store, a backup of it, and what `export --text` and `log` print for it.
"""

import argparse
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
# A store records the paths of its files, so they are made at one that says nothing of the machine.
ROOT = Path("/tmp/granule-fixture")
SETTINGS = 'dictionary = "words.txt"\n'


def make(binary: Path) -> Path:
    out, news = ROOT / "out", ROOT / "news"
    store = out / "store"

    def granule(*arguments: object) -> bytes:
        command = [str(part) for part in (binary, "--db", store, *arguments)]
        return subprocess.check_output(command, env=os.environ | {"TZ": "UTC"})

    shutil.copytree(FIXTURES / "news", news)
    store.mkdir(parents=True)
    (store / "granule.toml").write_text(SETTINGS, encoding="utf-8")
    (store / "words.txt").write_text("区块链\n", encoding="utf-8")
    # A skipped file, a removal and a kept document, so that more of the tables have records.
    (news / "empty.txt").touch()
    for name, keep in [("removed.txt", []), ("kept.txt", ["--keep"])]:
        (news / name).write_text(f"This file is {name}, and will be deleted.", encoding="utf-8")
        granule("index", news, *keep)
        (news / name).unlink()
        granule("index", news)
    granule("track", "typhoon", "台风")
    granule("backup", out / "backup")
    (out / "export.jsonl").write_bytes(granule("export", "--text"))
    (out / "log.jsonl").write_bytes(granule("log", "--all", "--json"))

    version = (store / "HEAD").read_text(encoding="ascii").split()[2]
    target = FIXTURES / "stores" / f"format-{version}.zip"
    target.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(out.rglob("*")):
            archive.write(path, path.relative_to(out))
    return target


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()
    ROOT.mkdir(mode=0o700)
    try:
        print(make(binary))
    finally:
        shutil.rmtree(ROOT)


if __name__ == "__main__":
    main()
