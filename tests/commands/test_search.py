import json

import pytest

ROWS = [
    {"sku": "red", "name": "Red Kettle", "price": "20", "currency": "USD"},
    {"sku": "steel", "name": "Steel Kettle \x1b[31m with a Very Long Spout", "price": "40"},
    {"sku": "pot", "name": "Tea Pot"},
]


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture
def stocked(specseek, tmp_path):
    specseek("import", write_lines(tmp_path / "rows.jsonl", ROWS), "--source", "shop")
    return specseek


def test_search_prints_text_json_and_reasons(stocked):
    text = stocked("search", "ketle", "--explain").stdout
    assert "Showing results for: kettle" in text and "word kettle" in text and "2 found" in text
    assert "\x1b" not in text
    answer = json.loads(stocked("search", "kettle", "-steel", "--json").stdout)
    assert [hit["name"] for hit in answer["hits"]] == ["Red Kettle"]


def test_eval_scores_judged_queries_and_lists_the_worst(stocked, tmp_path):
    judged = [
        {"query": "tea pot", "first": ["pot"]},
        {"query": "kettle", "gains": {"steel": 1, "pot": 1}},
    ]
    figures = json.loads(stocked("eval", write_lines(tmp_path / "q", judged), "--json").stdout)
    # The second query has one of its two products, in second place.
    assert figures["ndcg"] == pytest.approx((1 + 0.6309 / 1.6309) / 2, abs=1e-3)
    assert (figures["mrr"], figures["recall"]) == (0.75, 0.75)
    assert [each["query"] for each in figures["worst"]] == ["kettle"]
    refused = stocked("eval", write_lines(tmp_path / "q", [{"query": "a"}]), status=1)
    assert "line 1" in refused.stderr
