"""How often automatic extraction tells a product's page from any other.

    python -m benchmarks.page_kinds FOLDER

FOLDER holds `labels.jsonl`, each line with a page's `file`, `url` and `page_type`.
"""

import argparse
import json
from pathlib import Path

from crawler.extract import extract
from crawler.extract.rules import Rules
from crawler.preview import saved_page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    entries = list(map(json.loads, (folder / "labels.jsonl").read_bytes().splitlines()))
    right = 0
    for entry in entries:
        found = extract(saved_page(folder / entry["file"], Rules(), entry["url"]))
        if bool(found.products) == (entry["page_type"] == "product"):
            right += 1
        else:
            print(f"{entry['file']}: labelled {entry['page_type']}, {found.reason or 'a product'}")
    print(f"right: {right} of {len(entries)}, {right / len(entries):.3f}")


if __name__ == "__main__":
    main()
