"""Of the phones whose specs state a battery, screen size or weight, the share that get it typed.

    python -m benchmarks.attributes CATALOGUE...

A catalogue is gzipped JSON Lines in the import format. What a row states is judged by the plain
patterns below, which share nothing with the verticals. A typed value must be one that they find.
"""

import argparse
import gzip
import json
import re
from collections import Counter
from pathlib import Path

from catalog.attributes import typed_attributes
from catalog.rows import Row
from catalog.verticals import load_verticals

# For each attribute, what its label contains and what follows its number.
# 副屏 is the second screen of a folding phone, which is not its screen size.
STATEMENTS = {
    "battery_mah": ("电池|battery", "mah|毫安"),
    "screen_in": ("(?<!副)屏|display|screen", "英寸|寸|inch"),
    "weight_g": ("重量|weight", r"g(?![a-z])|克"),
}


def stated(specs: dict[str, str], label: str, unit: str) -> set[float]:
    texts = (text.lower() for name, text in specs.items() if re.search(label, name.lower()))
    pattern = rf"(\d+(?:\.\d+)?)(?:± ?\d+)? ?(?:{unit})"
    return {round(float(number), 1) for text in texts for number in re.findall(pattern, text)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogues", type=Path, nargs="+")
    verticals = load_verticals()
    for path in parser.parse_args().catalogues:
        stating, right = Counter[str](), Counter[str]()
        with gzip.open(path) as lines:
            for entry in map(json.loads, lines):
                specs = entry.get("specs", {})
                row = Row(name=entry["name"], category=entry.get("category"), specs=specs)
                typed = typed_attributes(row, verticals)[1]
                for key, patterns in STATEMENTS.items():
                    if numbers := stated(specs, *patterns):
                        value = typed.get(key)
                        stating[key] += 1
                        right[key] += isinstance(value, int | float) and any(
                            abs(value - number) <= 0.1 for number in numbers
                        )
        for key, rows in stating.items():
            print(f"{path.name} {key}: {right[key]} of {rows}, {right[key] / rows:.3f}")


if __name__ == "__main__":
    main()
