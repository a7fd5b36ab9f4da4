import pandas as pd
import polars as pl
import pytest
from support import read_csv, write_records

import pingxi

COLUMNS = {
    "score": [5, 3, 1],
    "留言": ["屏幕很清晰，物流太慢", None, "电池不耐用"],
    "追评": [None, None, "按键坏了，很失望"],
}
LIBRARIES = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


@LIBRARIES
def test_a_frame_gives_what_the_csv_output_holds(library, run, tmp_path):
    source = write_records(tmp_path / "a.jsonl", pl.DataFrame(COLUMNS).to_dicts())
    run("extract", source, "-o", tmp_path / "expected.csv")
    found = pingxi.extract(library.DataFrame(COLUMNS))
    assert type(found) is library.DataFrame
    path = tmp_path / "found.csv"
    found.to_csv(path, index=False) if library is pd else found.write_csv(path)
    assert read_csv(path) == read_csv(tmp_path / "expected.csv")
    assert set(read_csv(path)[0]) >= {"input_score", "column", "target"}
    assert found["input_score"].dtype == library.DataFrame(COLUMNS)["score"].dtype


@LIBRARIES
def test_a_series_is_a_list_of_reviews(library):
    expected = pingxi.extract([text or "" for text in COLUMNS["留言"]])
    assert pingxi.extract(library.DataFrame(COLUMNS)["留言"]) == expected


@LIBRARIES
def test_a_frames_column_can_be_named_and_it_may_be_empty(library):
    frame = library.DataFrame(COLUMNS)
    assert "column" not in pingxi.extract(frame, column="追评").columns
    assert len(pingxi.extract(frame[:0])) == 0


def test_pandas_keeps_its_index_and_numbered_columns():
    found = pingxi.extract(pd.DataFrame([[1, "屏幕很清晰，物流太慢"]], index=["a"]))
    assert (list(found.index), list(found.columns[:3])) == (["a", "a"], [0, 1, "target"])


def test_missing_values_are_empty_reviews():
    assert pingxi.extract([None, float("nan"), pd.NA, pd.NaT]) == [[]] * 4
    assert pingxi.extract(None) == pingxi.extract(float("nan")) == []
    for wrong in ({"text": "很好"}, [{"text": "很好"}]):
        with pytest.raises(TypeError):
            pingxi.extract(wrong)
