from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import cli
from myocast.table_files import write_table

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
        "Our dogs\n\n" + CLEAN.replace("\nNone", "\n\n,,\nNone") + "\n\n",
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
