"""The pages of `train` and `explain` are built from their folders alone."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import myocast
from helpers import cli, cohort, quick_study

TABLE = cohort()
STUDIES = {
    "regression": quick_study(
        TABLE.assign(**{"2020": (TABLE.y + np.sin(TABLE.index)).mask(TABLE.index < 9)}),
        {"baselines": ["2020"], "compare": ["svm"], "ablation": True},
        diagnosis={"y": "> 32"},
        features={"one": ["x"], "other": ["sex"]},
        explainer={},
    ),
    "classes": quick_study(TABLE.assign(y=np.digitize(TABLE.y, [28, 34])), task="classification", explainer={}),
}
FIGURES = {"regression": 5, "classes": 3}


@pytest.mark.parametrize("name", STUDIES)
def test_a_skipped_page_is_built_later_from_a_moved_folder(name):
    page = myocast.train(STUDIES[name]).report.read_text()
    assert page.count("<img") == FIGURES[name]
    assert "raised" not in page
    assert not myocast.train(STUDIES[name], "run", report=False).report.exists()
    assert myocast.report(shutil.move("run", "moved")).report.read_text() == page


def test_the_command_line_skips_both_pages_and_an_explanation_outlives_its_model():
    TABLE.to_csv("cohort.csv", index=False)
    TABLE[:5].to_csv("new.csv", index=False)
    Path("study.toml").write_text('data = "cohort.csv"\ntargets = ["y"]\n[predictor]\nuse = "linear"')
    cli("train", "study.toml", "--out", "run", "--no-report")
    cli("explain", "run", "new.csv", "--out", "why", "--no-report")
    assert not list(Path().rglob("*.html"))
    shutil.rmtree("run")
    page = myocast.report("why").report.read_text()
    assert page.count("<img") == 2
    assert page.index("What drives y") < page.index(">Row 0<") < page.index("Row 0: y")
