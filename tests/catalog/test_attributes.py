import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.attributes import clean_spec, typed_attributes
from catalog.rows import Row
from catalog.verticals import load_verticals

VERTICALS = load_verticals()


def typed(name="Thing", **fields):
    return typed_attributes(Row(name=name, **fields), VERTICALS)[1]


def phone(specs, name="Star One", **fields):
    return typed(name, category="Phones", specs=specs, **fields)


EXPECTED = {
    "ram_gb": 12,
    "storage_gb": 1024,
    "screen_in": 6.7,
    "resolution": "2700×1224",
    "refresh_hz": 120,
    "chipset": "Snapdragon 8 Gen 3",
    "battery_mah": 5100,
    "charging_w": 90,
    "camera_mp": 108,
    "front_camera_mp": 32,
    "weight_g": 204,
    "os": "Android",
    "has_5g": True,
    "nfc": True,
    "released": "2024-07-19",
}


def test_chinese_specs_yield_every_phone_attribute():
    specs = {
        "内存": "12GB>游戏运行流畅纠错",
        "機身存儲": "１ＴＢ",
        "屏幕": "主：6.7英寸副：1.5英寸",
        "分辨率": "2700*1224px",
        "屏幕刷新率": "1-120Hz，300Hz触控采样",
        "CPU型号": "第三代骁龙8",
        "电池容量：": "额定4980mAh，典型值5100mAh",
        "充电": "50W无线快充，90W有线快充",
        "像素": "后置摄像头1：1.08亿像素前置摄像头1：3200万像素",
        "重量（含电池）": "约204",
        "操作系统": "ColorOS 14",
        "网络制式": "移动5G,移动4G",
        "NFC功能": "支持",
        "上市时间": "2024年07月19日",
    }
    assert phone(specs) == EXPECTED


@pytest.mark.parametrize("with_headings", [False, True])
def test_terse_english_labels_yield_the_same(with_headings):
    second = "Battery Type" if with_headings else "Type_1"
    table = [
        ("Network", "Technology", "GSM / LTE / 5G"),
        ("Launch", "Announced", "2024, June 02"),
        ("Launch", "Status", "Available. Released 2024, July 19"),
        ("Body", "Weight", "204 g (7.20 oz)"),
        ("Display", "Type", "OLED, 120Hz, 2160Hz PWM"),
        ("Display", "Size", "6.7 inches, 108.0 cm2"),
        ("Display", "Resolution", "1224 x 2700 pixels, 20:9 ratio"),
        ("Platform", "OS", "Android 14"),
        ("Platform", "Chipset", "Qualcomm SM8650 Snapdragon 8 Gen 3 (4 nm)"),
        ("Memory", "Card slot", "microSD, up to 512 GB"),
        ("Memory", "Internal", "1TB 12GB RAM"),
        ("Main Camera", "Triple", "108 MP, f/1.8 8 MP, f/2.2"),
        ("Selfie camera", "Single", "32 MP"),
        ("Comms", "NFC", "Yes (market dependent)"),
        ("Battery", second, "Li-Po 5100 mAh"),
        ("Battery", "Charging", "90W wired, 50W wireless"),
    ]
    sections = {label: heading for heading, label, _ in table} if with_headings else {}
    assert phone({label: text for _, label, text in table}, spec_sections=sections) == EXPECTED


@pytest.mark.parametrize(
    ("label", "text", "expected"),
    [
        ("Weight", "2 g", {}),
        ("Weight", "0.19 kg", {"weight_g": 190}),
        ("Weight (oz)", "7", {"weight_g": 198.45}),
        ("Weight (with packaging)", "480 g", {}),
        ("Screen size", '17 cm (6.7")', {"screen_in": 6.7}),
        ("Screen size", "15,5 cm", {"screen_in": 6.1}),
        ("Size", "146 x 71 x 8 mm (5.7 x 2.8 x 0.3 in)", {}),
        ("Battery capacity", "5.000 mAh", {"battery_mah": 5000}),
        ("Battery", "Up to 20 hours", {}),
        (
            "Internal",
            "128GB 8GB RAM, 256GB 12GB RAM",
            {"ram_gb": [8, 12], "storage_gb": [128, 256]},
        ),
        ("Internal", "4GB 512MB RAM", {"ram_gb": 0.5, "storage_gb": 4}),
        ("Storage", "128/256 GB, expandable up to 1TB", {"storage_gb": [128, 256]}),
        ("内存", "256GB", {"storage_gb": 256}),
        ("内存", "4GB+32GB", {"ram_gb": 4, "storage_gb": 32}),
        ("内存", "LPDDR5X", {}),
        ("NFC", "不支持NFC", {"nfc": False}),
        ("NFC", "Unspecified", {}),
        ("Technology", "GSM / LTE", {"has_5g": False}),
        ("Charging", "15W wireless", {}),
        ("处理器", "联发科 天玑9300+", {"chipset": "Dimensity 9300+"}),
        ("处理器", "高通骁龙", {}),
    ],
)
def test_one_phone_spec(label, text, expected):
    assert phone({label: text}) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("星河 X1 (12GB+512GB)", {"ram_gb": 12, "storage_gb": 512}),
        ("星河X1 16+1T 黑色", {"ram_gb": 16, "storage_gb": 1024}),
        ("星河 X1（8GB/128GB/全网通/5G版）", {"ram_gb": 8, "storage_gb": 128, "has_5g": True}),
        ("Star One 8/256", {"ram_gb": 8, "storage_gb": 256}),
        ("Star One 4G LTE with 16GB Memory", {"storage_gb": 16}),
        ("Star 12 Pro+ 256GB", {"storage_gb": 256}),
        ("Star 12+ 256GB", {"storage_gb": 256}),
        ("Star S24+ 512GB", {"storage_gb": 512}),
        ("Star 64GB 4GB RAM", {"ram_gb": 4, "storage_gb": 64}),
        ("Star 8T 4G", {}),
    ],
)
def test_a_phones_name(name, expected):
    assert phone({}, name) == expected


def test_the_name_picks_the_variant_and_the_specs_win_otherwise():
    specs = {"Storage": "256GB, 512GB", "Battery": "5000 mAh"}
    assert phone(specs, "Star 512GB 4900mAh") == {"storage_gb": 512, "battery_mah": 5000}


@pytest.mark.parametrize(
    ("name", "specs", "expected"),
    [
        (
            "Unknown X",
            {"Battery": "4400 mAh", "Display": "6.1 inches"},
            {"battery_mah": 4400, "screen_in": 6.1},
        ),
        (
            "Workbook laptop 64GB RAM 2TB SSD",
            {"Weight": "3 lb 8 oz", "Battery": "99 Wh", "Screen size": "16 in"},
            {"ram_gb": 64, "storage_gb": 2048, "weight_g": 1587.57, "screen_in": 16},
        ),
        ("滚筒洗衣机 XQG100-5G 10公斤", {"重量": "72kg", "容量": "10kg"}, {"weight_g": 72000}),
        ("Washer", {"Weight": "72", "Size": "24 inches"}, {}),
        ("Washer", {"Weight, kg": "72"}, {"weight_g": 72000}),
        ("Stool", {"Weight": "up to 120 kg"}, {}),
        ("Copy paper", {"Weight": "80 g/m²"}, {}),
        ("Graphics card 32GB GDDR7", {}, {}),
        ("U盘 32GB/64GB", {}, {"storage_gb": 64}),
        ('Bright 55" TV', {}, {"screen_in": 55}),
        ('Sleeve for 15.6" laptop', {}, {}),
    ],
)
def test_other_goods_are_typed_but_not_mangled(name, specs, expected):
    assert typed(name, specs=specs) == expected


def test_a_rows_own_attributes_are_kept_when_valid():
    own = {"weight_g": 2, "ram_gb": "8 GB", "nfc": 7, "storage_gb": [128, 1e9], "invented": 1}
    found = phone({"Weight": "190 g", "RAM": "6GB"}, attributes=own)
    assert found == {"weight_g": 190, "ram_gb": 8, "storage_gb": 128}
    assert phone({}, attributes=EXPECTED) == EXPECTED


LABELS = [
    label for attribute in VERTICALS.all["phones"].attributes.values() for label in attribute.labels
]
WORDS = [
    "1",
    "08",
    "512",
    "6.7",
    ",",
    ".",
    "/",
    "+",
    " ",
    "GB",
    "g",
    "mAh",
    "英寸",
    "RAM",
    "x",
    "年",
]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map("".join) | st.text(max_size=20)


@given(TEXTS, st.dictionaries(st.sampled_from([*LABELS, "Internal"]), TEXTS, max_size=8))
def test_any_row_gives_values_in_range_that_survive_being_stored_again(name, specs):
    found = phone(specs, name)
    for key, value in found.items():
        attribute = VERTICALS.all["phones"].attributes[key]
        if attribute.kind == "number":
            choices = value if isinstance(value, list) else [value]
            assert all(attribute.min <= choice <= attribute.max for choice in choices)
    assert phone(specs, name, attributes=found) == found


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("4800mAh大电池纠错", "4800mAh"),
        ("5G>，4G>，3G>纠错", "5G，4G，3G"),
        ("120Hz>", "120Hz"),
        ("星河 9000更多星河 9000手机>，手机性能排行>纠错", "星河 9000"),
        ("直板•直板手机是什么•查看所有直板星河,曲面屏", "直板,曲面屏"),
        ("512GB>9万张照片4万首歌曲纠错", "512GB"),
        ("支持ECC纠错功能", "支持ECC纠错功能"),
        ("亮度>70尼特", "亮度>70尼特"),
        ("<b>bold</b>", "<b>bold</b>"),
        ("<script>alert(1)</script>", "<script>alert(1)</script>"),
    ],
)
def test_link_text_is_removed_and_nothing_else(text, cleaned):
    assert clean_spec(text) == cleaned
