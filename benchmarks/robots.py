"""Checks the crawler against Google's robots.txt expectations, and reads sample sitemaps.

    python -m benchmarks.robots robots-sitemaps.tar.xz

The archive holds `*.textproto` files from github.com/google/robotstxt-spec-test, and sitemaps and
feeds in folders named `sitemaps` and `rss`.
"""

import argparse
import ast
import re
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crawler.robots import Robots
from crawler.sitemaps import read_sitemap

_STRING = r'"(?:[^"\\]|\\.)*"'
_FIELD = re.compile(rf"(\w+):\s*((?:{_STRING}\s*)+|[A-Z_]+)|(}})|#.*")


class Expectation(NamedTuple):
    robots_txt: bytes
    agent: str
    url: str
    allowed: bool
    kind: str


def expectations(textproto: bytes) -> Iterator[Expectation]:
    fields: dict[str, bytes] = {}
    for name, value, closing in _FIELD.findall(textproto.decode("latin-1")):
        if name:
            pieces = [ast.literal_eval(piece) for piece in re.findall(_STRING, value)]
            fields[name] = "".join(pieces or [value]).encode("latin-1")
        elif closing and "testurl" in fields:
            yield Expectation(
                fields["robotstxt"],
                fields.pop("useragent").decode(),
                fields.pop("testurl").decode(),
                fields.pop("expected_outcome") == b"ALLOWED",
                fields.pop("test_type", b"STANDARD").decode(),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    passed: Counter[str] = Counter()
    tried: Counter[str] = Counter()
    with tarfile.open(parser.parse_args().archive) as archive:
        for member in archive:
            if not member.isfile() or (file := archive.extractfile(member)) is None:
                continue
            path, body = PurePosixPath(member.name), file.read()
            if path.suffix == ".textproto":
                for case in expectations(body):
                    tried[case.kind] += 1
                    if Robots(case.robots_txt, case.agent).allows(case.url) == case.allowed:
                        passed[case.kind] += 1
                    else:
                        print(f"differs in {path.name}: {case}")
            elif {"sitemaps", "rss"} & set(path.parts):
                entries = len(read_sitemap(body))
                tried["sitemaps read"] += 1
                passed["sitemaps read"] += entries > 0
                print(f"{path.name}: {entries} entries")
    for kind, count in tried.items():
        print(f"{kind}: {passed[kind]} of {count}")


if __name__ == "__main__":
    main()
