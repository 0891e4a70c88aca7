"""What each storefront sells. The phones are real; the prices and the stock are illustrative."""

import csv
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from specseek.demo.pictures import Look

T = TypeVar("T")

LANGUAGES = ("zh", "en")

_FOLDER = Path(__file__).parent
_CHINESE: dict[str, str] = tomllib.loads((_FOLDER / "words.toml").read_text("utf-8"))
_SYSTEMS = {"Apple": "iOS", "Huawei": "HarmonyOS"}
_SHELVES = {"earbuds": "Earbuds", "charger": "Chargers", "bank": "Power banks"}
_CASE_COLOURS = ("orange", "blue", "pink", "green", "purple")
_STEP_UP = {"zh": 500, "en": 100}  # what each larger memory adds to the price
_ONE_SOLD_OUT_IN = 13


@dataclass(frozen=True)
class Item:
    sku: str
    name: str
    brand: str | None
    shelf: list[str]
    summary: str
    price: int
    specs: dict[str, dict[str, str]]  # by section
    look: Look

    @property
    def is_in_stock(self) -> bool:
        return crc32(self.sku.encode()) % _ONE_SOLD_OUT_IN != 0


class _Stockist:
    def __init__(self, language: str) -> None:
        self._language = language

    def phones(self, facts: dict[str, str]) -> Iterator[Item]:
        model = self._model(facts)
        colour = self._say(facts["colour"]).title()
        for step, memory in enumerate(facts["memory"].split()):
            ram, gigabytes = memory.split("+")
            storage = "1TB" if gigabytes == "1024" else f"{gigabytes}GB"
            size = (
                storage if facts["brand"] == "Apple" else f"{ram}GB{self._pick('+', '/')}{storage}"
            )
            yield Item(
                self._sku(facts["brand"], facts["model"], memory.replace("+", "-")),
                self._pick(f"{model} {size} {colour} 5G手机", f"{model} ({size}) - {colour}"),
                self._say(facts["brand"]),
                [self._say("Phones")],
                self._summary(facts),
                self._price(facts) + step * _STEP_UP[self._language],
                self._specs(facts, f"{ram}GB", storage),
                Look("phone", facts["colour"], facts["cameras"]),
            )

    def fittings(self, facts: dict[str, str]) -> Iterator[Item]:
        model = self._model(facts)
        luck = crc32(facts["model"].encode())
        for grade, material in enumerate(("Silicone", "Leather")):
            colour = _CASE_COLOURS[(luck + grade) % len(_CASE_COLOURS)]
            yield Item(
                self._sku(facts["brand"], facts["model"], material, "case"),
                self._pick(
                    f"适用{model} {self._say(material)}手机壳", f"{material} Case for {model}"
                ),
                None,
                [self._say("Accessories"), self._say("Cases")],
                self._pick(
                    "手感柔软，镜头四周加高防护。", "A soft grip, with a rim around the cameras."
                ),
                self._pick(39, 12) + (luck % 4 + 5 * grade) * self._pick(10, 2),
                self._worded({"General": {"Material": material, "Colour": colour}}),
                Look("case", colour, facts["cameras"]),
            )
        yield Item(
            self._sku(facts["brand"], facts["model"], "glass"),
            self._pick(f"适用{model} 高清钢化膜", f"Glass Screen Protector for {model}"),
            None,
            [self._say("Accessories"), self._say("Screen protectors")],
            self._pick("全屏覆盖，防刮抗指纹。", "Covers the whole screen against scratches."),
            self._pick(19, 8) + luck % 3 * self._pick(10, 1),
            self._worded({"General": {"Material": "Tempered glass"}}),
            Look("glass", facts["colour"]),
        )

    def extra(self, facts: dict[str, str]) -> Item:
        brand = self._say(facts["brand"])
        name = f"{brand} {self._pick(facts['chinese'], facts['english'])}"
        return Item(
            self._sku(facts["brand"], *facts["english"].split()[:-1]),
            name,
            brand,
            [self._say("Accessories"), self._say(_SHELVES[facts["kind"]])],
            self._pick(f"{name}，小巧便携。", f"The {name}, small enough for a pocket."),
            self._price(facts),
            self._worded({"General": {"Brand": facts["brand"], "Colour": facts["colour"]}}),
            Look(facts["kind"], facts["colour"]),
        )

    def _specs(self, facts: dict[str, str], ram: str, storage: str) -> dict[str, dict[str, str]]:
        year, month = facts["released"].split("-")
        megapixels = int(facts["megapixels"])
        sections = {
            "General": {
                "Brand": facts["brand"],
                "Released": self._pick(f"{year}年{month}月", facts["released"]),
                "Operating system": _SYSTEMS.get(facts["brand"], "Android"),
                "Weight": f"{facts['grams']}g",
                "Colour": facts["colour"],
            },
            "Display": {
                "Screen size": facts["screen"] + self._pick("英寸", " inches"),
                "Resolution": facts["resolution"],
                "Refresh rate": f"{facts['hertz']}Hz",
            },
            "Hardware": {
                "Chipset": self._chipset(facts),
                "RAM": ram,
                "Storage": storage,
                "Main camera": self._pick(f"{megapixels * 100}万像素", f"{megapixels} MP"),
                "5G": "Yes",
                "NFC": "Yes",
            },
            "Power": {"Battery": f"{facts['battery']}mAh"}
            | ({"Charging": f"{facts['watts']}W"} if facts["watts"] else {}),
        }
        return self._worded(sections)

    def _summary(self, facts: dict[str, str]) -> str:
        return self._pick(
            "{name}，搭载{chip}，{screen}英寸屏幕，{battery}mAh电池，整机重{grams}克。",
            "The {name} has a {screen}-inch screen, the {chip} and a {battery} mAh battery.",
        ).format(name=self._model(facts), chip=self._chipset(facts), **facts)

    def _worded(self, sections: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        return {
            self._say(section): {self._say(label): self._say(text) for label, text in specs.items()}
            for section, specs in sections.items()
        }

    def _chipset(self, facts: dict[str, str]) -> str:
        return " ".join(map(self._say, facts["chipset"].split()))

    def _model(self, facts: dict[str, str]) -> str:
        return f"{self._say(facts['brand'])} {facts['model']}"

    def _price(self, facts: dict[str, str]) -> int:
        return int(facts[self._pick("yuan", "dollars")])

    def _sku(self, *words: str) -> str:
        slug = re.sub("[^a-z0-9]+", "-", " ".join(words).lower().replace("+", " plus")).strip("-")
        return self._pick(str(10**9 + crc32(slug.encode()) % 10**9), slug)

    def _say(self, english: str) -> str:
        return self._pick(_CHINESE.get(english, english), english)

    def _pick(self, chinese: T, english: T) -> T:
        return chinese if self._language == "zh" else english


def stock_of(language: str) -> list[Item]:
    stockist = _Stockist(language)
    phones = [facts for facts in _table("phones.csv") if language in facts["shops"].split()]
    return [
        *(item for facts in phones for item in stockist.phones(facts)),
        *(item for facts in phones for item in stockist.fittings(facts)),
        *map(stockist.extra, _table("extras.csv")),
    ]


def _table(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((_FOLDER / name).read_text("utf-8").splitlines()))
