"""Finds the filters and sorts in plain words: `3000元以下`, `16+512`, `6.7"`, `cheapest`."""

import re
from collections.abc import Container
from typing import NamedTuple

from catalog.currencies import SIGNS
from catalog.text import fold
from catalog.verticals import Attribute, Verticals
from catalog.wordlists import any_word
from indexer.query.numerals import NUMERAL, read_numeral

# The signs that shoppers type, each with its currencies, likeliest first.
_TYPED_SIGNS = "元 块 yuan ¥ rmb cny 人民币 $ dollar dollars usd 美元 美金 € eur euro euros 欧元"
_TYPED_SIGNS += " £ gbp 英镑 ₹ inr rs jpy yen 日元"
CURRENCY_SIGNS = {sign: tuple(SIGNS[sign]) for sign in _TYPED_SIGNS.split()}
CURRENCY_SIGNS |= {"块钱": CURRENCY_SIGNS["块"], "bucks": CURRENCY_SIGNS["$"]}
_AT_MOST = (
    *("under", "below", "less than", "up to", "at most", "cheaper than", "no more than", "within"),
    *("lighter than", "smaller than", "<", "<=", "≤"),
    *("不超过", "不高于", "低于", "少于", "小于", "不到", "最多", "预算"),
)
_AT_LEAST = (
    *("over", "above", "more than", "at least", "bigger than", "larger than", ">", ">=", "≥"),
    *("超过", "不低于", "不少于", "高于", "大于", "至少"),
)
_ABOUT = ("around", "about", "approximately", "~", "大约", "大概", "约")
_AT_MOST_AFTER = (
    *("以下", "及以下", "以内", "之内", "内"),
    *("or less", "or under", "and under", "and below"),
)
_AT_LEAST_AFTER = ("以上", "及以上", "起", "or more", "and up", "and above", "and over", "or above")
_ABOUT_AFTER = ("左右", "上下", "价位", "档")
_ABOUT_SHARE = 0.15
_SORT_WORDS = {"cheapest": "price_asc", "dearest": "price_desc", "newest": "newest"}
_MEMORY_PAIR = re.compile(
    r"(?<![0-9.])(?<![0-9] [a-z])([1-9][0-9]?) ?(?:(?:gb?) ?/|(?:gb?)? ?\+) ?"
    r"(?:(16|32|64|128|256|512|1024) ?(?:gb?)?|([124]) ?tb?)(?![a-z0-9.])"
)
_NETWORK = re.compile(r"[2-5] ?g|(?:2\.4|5\.8) ?g")
_ENDS_CLAUSE = re.compile(r" *(?:$|[,;)]|(?:with|and|for|in stock)\b)")
# With no currency sign, a smaller number is more likely a model or a size than a price.
_LEAST_BARE_PRICE = 20
_LEAST_BARE_PRICE_IN_RANGE = 100


class Condition(NamedTuple):
    start: int
    end: int
    field: str  # `price`, `sort`, `stock` or an attribute's key
    low: float | None = None
    high: float | None = None
    value: str | None = None
    currencies: tuple[str, ...] = ()


class ConditionReader:
    def __init__(self, verticals: Verticals) -> None:
        self._attributes = verticals.attributes
        self._by_unit: dict[str, list[Attribute]] = {}
        self._by_label: dict[str, str] = {"价格": "price", "price": "price", "priced": "price"}
        for attribute in verticals.attributes.values():
            for unit in attribute.units:
                self._by_unit.setdefault(unit, []).append(attribute)
            if attribute.units:
                for label in (*attribute.label.values(), *attribute.labels):
                    self._by_label.setdefault(fold(label), attribute.key)
        # These say what an amount is about without choosing between RAM and storage.
        self._by_label |= dict.fromkeys(("内存", "memory", "电池", "屏幕", "screen", "display"), "")
        self._switches = {
            fold(word): name
            for name in (*_SORT_WORDS, "in_stock")
            for word in verticals.words.get(name, ())
        }
        self._switch = re.compile(f"({any_word(self._switches)})的?")
        sign, label = any_word(CURRENCY_SIGNS), any_word(self._by_label)
        self._sign = re.compile(sign)
        unit = any_word([*self._by_unit, *CURRENCY_SIGNS])
        before = any_word(_AT_MOST + _AT_LEAST + _ABOUT)
        after = any_word(_AT_MOST_AFTER + _AT_LEAST_AFTER + _ABOUT_AFTER)
        self._amount = re.compile(
            f"(?:(?P<label>{label})[ :在]*)?(?:(?P<before>{before}) ?|(?P<between>between |from ))?"
            f"(?:(?P<sign>{sign}) ?|(?<![a-z]))(?P<first>{NUMERAL})"
            f"(?: ?(?:{unit})? ?(?:[-~–到至]|to|(?(between)and|(?!)))"
            f" ?(?:{sign})?(?P<second>{NUMERAL}))?"
            f"(?:[ -]?(?P<unit>{unit}))?(?: ?(?P<label_after>{label}))?"
            f"(?: ?(?P<after>{after}(?![存置胆衣裤])|之间|(?<=[a-z])\\+(?! ?[0-9])))?的?"
        )
        # Most queries hold no amount, and are spared the pattern above.
        cues = (*_AT_MOST, *_AT_LEAST, *_ABOUT, "between", "from", *CURRENCY_SIGNS)
        followers = [*self._by_unit, *CURRENCY_SIGNS, *_AT_MOST_AFTER, *_AT_LEAST_AFTER]
        digit = "0-9一二两三四五六七八九十"
        self._may_hold_amount = re.compile(
            f"[{digit}百千万k][ -]?{any_word([*followers, *_ABOUT_AFTER, '之间'])}"
            f"|{any_word(cues)} ?[{digit}]|[0-9千百万] ?[-~–到至] ?[{digit}]"
        ).search

    def read(self, folded: str, columns: Container[str], has_prices: bool) -> list[Condition]:
        """Only what the index can filter by is read. The rest stay words."""
        found: list[Condition] = []
        for switch in self._switch.finditer(folded):
            name = self._switches[switch[1]]
            if name == "in_stock":
                found.append(Condition(*switch.span(), "stock", value="true"))
            elif has_prices or name == "newest":
                found.append(Condition(*switch.span(), "sort", value=_SORT_WORDS[name]))
        if ("+" in folded or "/" in folded) and "storage_gb" in columns:
            for both in _MEMORY_PAIR.finditer(folded):
                ram, storage = float(both[1]), float(both[2] or 1024 * int(both[3]))
                found.append(Condition(*both.span(), "ram_gb", ram, ram))
                found.append(Condition(*both.span(), "storage_gb", storage, storage))
                folded = f"{folded[: both.start()]}{'|' * len(both[0])}{folded[both.end() :]}"
        if self._may_hold_amount(folded):
            for amount in self._amount.finditer(folded):
                condition = self._condition(amount, columns)
                if condition and (has_prices or condition.field != "price"):
                    found.append(condition)
        return found

    def currencies_in(self, folded: str) -> tuple[str, ...]:
        found = self._sign.search(folded)
        return CURRENCY_SIGNS[found[0]] if found else ()

    def _condition(self, amount: re.Match[str], columns: Container[str]) -> Condition | None:
        first = read_numeral(amount["first"])
        second = read_numeral(amount["second"]) if amount["second"] else None
        if second is not None and first < 10 and second >= 100 and not amount["second"].isdigit():
            first *= 10 ** (len(str(int(second))) - 1)  # `2-3k`, `两到三千`
        unit = amount["unit"] or ""
        is_bounded = bool(amount["before"] or amount["after"] or second is not None)
        label = self._by_label.get(amount["label_after"] or amount["label"] or "")
        if unit in self._by_unit and not amount["sign"]:
            if not is_bounded and not label and _NETWORK.fullmatch(amount[0].rstrip("的")):
                return None
            # The `11T` of a model's name, and the `1T5` of a code, are no terabytes.
            is_code = amount.string[amount.end() : amount.end() + 1].isdigit()
            if not is_bounded and not label and (is_code or (unit == "t" and first > 1)):
                return None
            if not amount["first"][0].isdigit() and not is_bounded:
                return None
            attribute = self._attribute(unit, second or first, label, columns)
            if attribute is None:
                return None
            low, high = _bounds(amount, first, second, exact_share=0)
            factor = attribute.units[unit]
            if low == high and attribute.unit == "in" and first != int(first):
                # Makers round: a 6.67-inch screen is sold as 6.7.
                margin = 0.05 if amount["first"][-2] == "." else 0.005
                low, high = round(first - margin, 3), round(first + margin - 1e-4, 4)
            return Condition(
                *amount.span(), attribute.key, low and low * factor, high and high * factor
            )
        sign = amount["sign"] or unit
        if not self._is_price(amount, sign, is_bounded, min(first, second or first), label):
            return None
        low, high = _bounds(amount, first, second, exact_share=_ABOUT_SHARE)
        start = amount.start() if label == "price" or not amount["label"] else amount.end("label")
        return Condition(
            start, amount.end(), "price", low, high, None, CURRENCY_SIGNS.get(sign, ())
        )

    def _is_price(
        self, amount: re.Match[str], sign: str, is_bounded: bool, least: float, label: str | None
    ) -> bool:
        if amount["label_after"]:
            return False
        if label == "price" or (sign and is_bounded):
            return True
        if sign:
            # Not the 三元 of a battery's chemistry, the 100块 of a jigsaw, or a model's `RS`.
            return sign not in ("块", "rs") and least >= _LEAST_BARE_PRICE
        if not is_bounded or least < _LEAST_BARE_PRICE or amount["after"] in ("内", "起", "档"):
            return False
        following = amount.string[amount.end() :]
        if amount["after"]:
            return True
        if amount["second"] and not amount["between"]:
            # `2000-3000` is a budget, and `100-240` or `2015-2019` is not.
            ends = (read_numeral(amount["first"]), read_numeral(amount["second"]))
            if least < _LEAST_BARE_PRICE_IN_RANGE or any(end % 100 for end in ends):
                return False
        return bool(
            _ENDS_CLAUSE.match(following)
            or amount[0].endswith("的")
            or (following[0] == " " and not following[1].isascii())
        )

    def _attribute(
        self, unit: str, number: float, label: str | None, columns: Container[str]
    ) -> Attribute | None:
        fitting = [
            attribute
            for attribute in self._by_unit[unit]
            if attribute.min <= number * attribute.units[unit] <= attribute.max
        ]
        by_key = {attribute.key: attribute for attribute in fitting}
        chosen = by_key.get(label or "") or next(iter(fitting), None)
        if label not in by_key and "storage_gb" in by_key:
            # `G` is a gigabyte after a memory size, and a gram after any other number.
            size = number * by_key["storage_gb"].units[unit]
            is_memory = unit != "g" or label == "" or size in _MEMORY_SIZES
            key = ("ram_gb" if size <= _MOST_RAM else "storage_gb") if is_memory else "weight_g"
            chosen = by_key.get(key)
        return chosen if chosen and chosen.key in columns else None


_MEMORY_SIZES = frozenset((6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 1024))
_MOST_RAM = 24


def _bounds(
    amount: re.Match[str], first: float, second: float | None, exact_share: float
) -> tuple[float | None, float | None]:
    if second is not None:
        return min(first, second), max(first, second)
    before, after = amount["before"], amount["after"]
    if before in _AT_MOST or after in _AT_MOST_AFTER:
        return None, first
    if before in _AT_LEAST or after in (*_AT_LEAST_AFTER, "+"):
        return first, None
    share = _ABOUT_SHARE if before or after else exact_share
    return round(first * (1 - share), 2), round(first * (1 + share), 2)
