import gzip
import resource
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import myocast
from helpers import cli, cohort
from myocast.tables.cells import numbers
from myocast.tables.columns import identifiers
from myocast.tables.reading import read_table
from myocast.tables.writing import write_table
from myocast_plugins.cohorts.data.columns import inferred
from myocast_plugins.cohorts.data.reading import read_rows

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
        CLEAN.replace(",", "|"),
        CLEAN.replace("5\n", "5,\n"),
        CLEAN.replace("ras\n", "ras,\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        ("Hunde in Zürich\n" + CLEAN).encode("cp1252"),
        "id\thr\tras\n1\t007\t80\t1.25\n2\tNone\t95\t2.5\n",
        '"id" "hr" "ras"\n"1" "007" 80 1.25\n"2" "None" 95 2.5\n',
        '"id","hr","ras"\n"1","007",80,1.25\n"2","None",95,2.5\n',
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
        ("hr,ras\n80,1,5\n", "line 2: it has 3 cells, where 2 are expected"),
        ("hr,rass\n80,1\n", "unknown parameter 'rass'. Did you mean 'ras'"),
        (gzip.compress(CLEAN.encode()), "not a text table.*GZIP"),
        (CLEAN.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        ('hr,id\n80,a\n81,"b\n82,c\n83,d\n', "line 3: a quote"),
        ('hr,id\n80,a\n81,"b\n82,c\n83,d"\n84,e\n', "line 3: a quote"),
        ('id,hr\na,80\n"b,81\nc,82\n', "line 3: a quote"),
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


def test_what_is_written_is_read_back_whole():
    table = pd.DataFrame({"+gene": ["+", "-", "'+", "=1", "'tis", "two\nlines, with a comma"], "n": "1", "m": "2"})
    write_table("out.csv", table)
    assert read_table("out.csv").to_dict("list") == table.to_dict("list")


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
    for name, message in {
        "two.xlsx": "men, women",
        "text.xlsx": "as a workbook",
        "text.parquet": "as a Parquet",
    }.items():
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


def test_windows_text_keeps_its_letters_and_ids_stay_as_typed():
    Path("in.csv").write_bytes("Nr;site;edv mL/m²\n1.001;Zürich;1,5\n1.000;Genève;2.000,5\n".encode("cp1252"))
    table = read_rows("in.csv", "nr")
    assert table.to_dict("list") == {
        "Nr": ["1.001", "1.000"],
        "site": ["Zürich", "Genève"],
        "edv mL/m²": ["1.5", "2000.5"],
    }
    assert identifiers(table.Nr).to_list() == ["1.001", "1.000"]
    assert simulated("id;hr\n1.001;80,5\n").id[0] == "1.001"


@pytest.mark.parametrize("ending", ["dta", "sav", "xpt"])
def test_files_of_stata_spss_and_sas(ending):
    table = pd.DataFrame({"id": ["007", "None"], "hr": [80, 95], "ras": [1.25, 2.5]})
    getattr(pyreadstat, f"write_{ending.replace('xpt', 'xport')}")(table, f"in.{ending}")
    pd.testing.assert_frame_equal(myocast.simulate(f"in.{ending}", outputs=["LVEDV"]), simulated(CLEAN))
    Path(f"text.{ending}").write_text(CLEAN)
    with pytest.raises(myocast.InputError, match=f"does not open as a .{ending} file"):
        read_table(f"text.{ending}")


def test_coded_values_are_read_as_their_labels():
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, np.nan]}), "in.sav", variable_value_labels={"sex": {1: "m", 2: "f"}}
    )
    assert inferred(read_table("in.sav").sex).levels == ("f", "m")


def workbook(name="in.xlsx", hidden=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


DATA = [["id", "hr", "ras"], ["a", 80, 1.25], ["b", 95, 2.5]]


def test_a_workbooks_codebook_and_hidden_sheet_are_passed_over_and_a_sheet_can_be_named():
    codebook = [["variable", "lowest"], ["id", None], ["hr", 30], ["ras", 0.1]]
    about = [["term", "meaning"], ["x", "y"]]
    name = workbook(hidden=["old"], codebook=codebook, about=about, old=[*DATA, ["c", 1, 1]], data=DATA)
    assert read_table(name).hr.to_list() == ["80", "95"]
    assert len(read_table(f"{name}:old")) == 3
    with pytest.raises(myocast.InputError, match=r"unknown sheet 'dada'\. Did you mean 'data'"):
        read_table(f"{name}:dada")


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#REF!", "line 4, column 'hr': '#REF!'"), ("#DIV/0!", "line 4, column 'hr'"), ("=B2+1", "cell B4 has no stored")],
)
def test_a_workbooks_faulty_cell_is_refused(cell, message):
    with pytest.raises(myocast.InputError, match=message):
        myocast.simulate(workbook(data=[*DATA, ["c", cell, 1]]))


def test_a_spreadsheets_error_is_no_category():
    table = pd.DataFrame({"sex": ["m", "f", "#REF!"]})
    with pytest.raises(myocast.InputError, match="row 2, column 'sex': '#REF!'"):
        inferred(table.sex).read(table, "sex")


@pytest.mark.parametrize(
    "labels",
    [["Mean", "SD", "Min", "Max", "N"], ["Mittelwert", "Streuung", "kleinster", "größter", "Anzahl"], [""] * 5],
)
@pytest.mark.parametrize("kept", [slice(5), slice(2, 3), slice(4, 5)])
def test_rows_that_sum_a_table_up_are_refused(labels, kept):
    table = cohort(40).drop(columns="sex").round(1)
    summary = table.agg(["mean", "std", "min", "max", "count"]).round(2).assign(id=labels)[kept]
    both = pd.concat([table.assign(id=[f"P{n}" for n in range(40)]), summary], ignore_index=True)
    both.to_csv("in.csv", index=False)
    with pytest.raises(myocast.InputError, match=r"line 42: .* looks like a summary"):
        read_table("in.csv")
    with pytest.raises(myocast.InputError, match=r"row 40: .* looks like a summary"):
        myocast.generate(both, 5)


def test_a_last_patient_called_max_and_a_designs_centre_point_are_no_summaries():
    cohort(6).round(1).assign(name=["Bo", "Rex", "Fido", "Lady", "SD", "Max"]).iloc[:, ::-1].to_csv(
        "dogs.csv", index=False
    )
    pd.DataFrame({"a": [1, 2, 3, 5, 6, 7, 4], "b": [7, 6, 5, 3, 2, 1, 4]}).to_csv("design.csv", index=False)
    assert (len(read_table("dogs.csv")), len(read_table("design.csv"))) == (6, 7)


def test_further_marks_for_missing_spare_the_id():
    table = pd.DataFrame({"id": [999, 2, 3], "x": [999, 1, 2.5], "y": ["unk", "#NULL!", "4"]})
    read = read_rows(table, None, (999, "UNK"))
    assert read.id.to_list() == [999, 2, 3]
    assert [numbers(read, name).count() for name in "xy"] == [2, 1]
    assert read_rows(table, None, {"y": ("unk",)}).x.count() == 3


def test_tables_in_memory_are_converted_or_refused():
    columns = {"hr": [80.0, 95.0]}
    for table in pa.table(columns), [{"hr": 80.0}, {"hr": 95.0}], columns:
        assert read_table(table).to_dict("list") == columns
    assert len(myocast.generate({"age": list(range(40, 70))}, 5)) == 5
    with Path("in.csv").open("w") as file:
        for table in np.ones((30, 2)), file, 5:
            with pytest.raises(myocast.InputError, match="give a file's name or a DataFrame"):
                myocast.generate(table, 5)


def test_a_table_that_was_joined_to_an_empty_one_is_written_as_it_is():
    table = pd.DataFrame({"name": ["a", "b"], "value": [1.5, 2.5]})
    write_table("joined.csv", pd.concat([table[:0], table]))
    assert Path("joined.csv").read_bytes() == b'name,value\n"a",1.5\n"b",2.5\n'
