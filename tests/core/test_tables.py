import resource
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import cli
from myocast.tables.columns import inferred
from myocast.tables.reading import read_table
from myocast.tables.writing import write_table

CLEAN = "id,hr,ras\n007,80,1.25\nNone,95,2.5\n"


def simulated(content):
    Path("in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return myocast.simulate("in.csv", outputs=["LVEDV"])


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("hr", "HR"),
        CLEAN.replace("\n", ",,\n"),
        "Our dogs\n\n" + CLEAN.replace("\nNone", "\n\n  \n,,\nNone") + "\n\n",
        CLEAN.replace("1.25", '"1,25"').replace("2.5", '"2,5"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(content):
    result = simulated(content)
    assert result.id.to_list() == ["007", "None"]
    pd.testing.assert_frame_equal(result, simulated(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("hr,hr\n80,90\n", "the column 'hr' appears twice"),
        ("hr,ras\n80,1\n\n90,high\n", "line 4, column 'ras': 'high' is not a number"),
        ('hr;sbv\n80;"1,200"\n', "decimal comma or a thousands mark"),
        ("hr,ras\n80,1,5\n", "Expected 2 columns, got 3"),
        ("hr,rass\n80,1\n", "unknown parameter 'rass'. Did you mean 'ras'"),
        ("hr,ras\n80,1\n".encode("utf-16"), "not UTF-8"),
        (CLEAN + "Mean,87,1.9\n", "line 4: 'Mean' looks like a summary"),
        ("\n", "is empty"),
    ],
)
def test_an_ambiguous_or_wrong_file_gets_a_message(content, message):
    with pytest.raises(myocast.InputError, match=f"in.csv.*{message}"):
        simulated(content)


def test_a_missing_cell_fails_its_row_only():
    assert simulated("hr,ras\n80,NA\n80,1\n,1\n").status.to_list() == [
        "invalid input: ras is missing",
        "ok",
        "invalid input: hr is missing",
    ]


def test_numbers_survive_a_round_trip_and_formulas_stay_text():
    table = pd.DataFrame(
        {"id": ["=1+1", "@x", "-2+3", "-7", 'a,"b"'], "x": [0.1 + 0.2, np.inf, np.nan, -1e-300, 1 / 3]}
    )
    write_table("out.csv", table)
    back = pd.read_csv("out.csv")
    assert back.id.to_list() == ["'=1+1", "'@x", "'-2+3", "-7", 'a,"b"']
    assert back.x.equals(table.x)


def test_the_input_table_is_never_overwritten():
    Path("in.csv").write_text(CLEAN)
    assert "different files" in cli("simulate", "--table", "in.csv", "--out", "./in.csv", status=2).stderr
    assert Path("in.csv").read_text() == CLEAN


def test_an_empty_table_gives_an_empty_result():
    assert list(simulated("hr,ras\n").columns) == ["hr", "ras", "LVEDV", "status"]


def test_a_workbook_and_a_parquet_file_read_like_the_clean_file():
    table = pd.DataFrame({"id": ["007", "None"], "hr": [80, 95], "ras": [1.25, 2.5]})
    table.to_parquet("in.parquet")
    table.set_index("id").to_parquet("indexed.parquet")
    with pd.ExcelWriter("in.xlsx") as book:
        table.to_excel(book, index=False, startrow=3, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Our dogs"
        book.book.create_sheet("empty")
    for name in "in.xlsx", "in.parquet", "indexed.parquet":
        pd.testing.assert_frame_equal(myocast.simulate(name, outputs=["LVEDV"]), simulated(CLEAN))


def test_a_workbooks_dates_errors_and_sheets():
    with pd.ExcelWriter("in.xlsx") as book:
        pd.DataFrame({"day": pd.to_datetime(["2020-02-01"]), "share": 0.1 + 0.2, "n": 7}).to_excel(book, index=False)
    assert read_table("in.xlsx").iloc[0].to_list() == ["2020-02-01", "0.3", "7"]
    with pd.ExcelWriter("two.xlsx") as book:
        for name in "men", "women":
            pd.DataFrame({"hr": [80]}).to_excel(book, sheet_name=name)
    Path("text.xlsx").write_text(CLEAN)
    Path("text.parquet").write_text(CLEAN)
    for name, message in {"two.xlsx": "men, women", "text.xlsx": "cannot read", "text.parquet": "cannot read"}.items():
        with pytest.raises(myocast.InputError, match=message):
            read_table(name)


@pytest.mark.parametrize(
    "cells", [["1,200.5", "1,100"], ["1.200,5", "1.100"], ["1 200,5", "1\xa0100"], ["1200.5", "1'100"]]
)
def test_thousands_marks_that_cannot_be_decimal_ones(cells):
    table = pd.DataFrame({"x": cells})
    assert inferred(table.x).read(table, "x").to_list() == [1200.5, 1100]


def test_a_files_clear_decimal_commas_settle_its_other_columns():
    assert simulated("hr;ras;sbv\n80,5;1,250;1.100\n")[["hr", "ras", "sbv"]].iloc[0].to_list() == [80.5, 1.25, 1100]


@pytest.mark.parametrize(
    ("content", "message"),
    [(",".join(f"c{n}" for n in range(5001)), "at most 5,000"), ("hr" + "\n1" * 20_000_100, "over 20,000,000 rows")],
    ids=["columns", "rows"],
)
def test_a_table_past_a_limit_is_refused(content, message):
    with pytest.raises(myocast.InputError, match=message):
        simulated(content)


def test_a_full_disk_leaves_the_earlier_result_whole():
    Path("out.csv").write_text("earlier")
    Path("in.csv").write_text("hr\n" + "80\n" * 200)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert (
        "too large" in cli("simulate", "--table", "in.csv", "--out", "out.csv", status=2, preexec_fn=little_room).stderr
    )
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv"]
