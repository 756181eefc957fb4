"""Each kind of report in a real browser, with awkward text wherever a user's text can be."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import myocast
from helpers import cohort, observed, quick_study, study_of

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
AWKWARD = '<img src="http://localhost:9/x" onerror="document.title=1"> $\\frac{ {{7*7}}'
KINDS = ["calibration", "forecast", "sobol", "model", "patient", "twins"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    study = study_of(
        lambda table: {AWKWARD: table.a + table.b}, {"a": [0, 1], "b": [0, 1]}, observed(**{AWKWARD: (1, 0.1)})
    )
    table = cohort().rename(columns={"x": f"x {AWKWARD}", "y": AWKWARD}).replace({"male": AWKWARD})
    table["id"] = [f"../{AWKWARD}{n}" for n in range(len(table))]
    keys = {"targets": [AWKWARD], "diagnosis": {AWKWARD: "> 32"}, "explainer": {}}
    model = myocast.train(quick_study(table, {"compare": ["svm"]}, **keys), folder / "model")
    myocast.explain(model, table[:1], out=folder / "patient")
    myocast.calibrate(study, folder / "calibration")
    myocast.explain(study, out=folder / "sobol")
    heart = {"calibrator": {"use": "smc", "draws": 32, "particles": 64}, "note": AWKWARD}
    heart["stage"] = [{"name": "fit", "observations": observed(MAP=(90, 5)), "vary": {"ras": [0.5, 3]}}]
    myocast.forecast(myocast.calibrate(heart), [30], scenario={"leak <b>$\\x$": {"rmvb@0": 1}}, out=folder / "forecast")
    twins = table[:6].assign(LVEDV=[120, 130, 140, 150, 160, 170], LVESV=[50, 50, 50, 50, 50, 300])
    myocast.features(twins, "twin", by="sex", report=folder / "twins" / "report.html")
    return folder


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_stands_alone_and_fits_a_phone_and_a_page(reports, browser, kind):
    page, faults, requests = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (reports / kind / "report.html").as_uri())

    assert faults == []
    assert [url for url in requests if not url.startswith("data:")] == [address]
    text = page.inner_text("body")
    assert AWKWARD in text
    assert "research use only" in text
    assert page.inner_text("h2 >> nth=0") == "Answer"
    assert page.evaluate("document.images.length && [...document.images].every(image => image.naturalWidth > 400)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.set_viewport_size({"width": 700, "height": 1000})  # A4 within its margins, where nothing can scroll
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_a_notebook_shows_a_run_as_its_report(reports, browser):
    page = browser.new_page()
    page.set_content(myocast.load(reports / "model")._repr_html_())
    frame = page.frame_locator("iframe")
    assert frame.locator("h1").inner_text() == "Prediction"
    assert min(frame.locator("table").count(), frame.locator("img").count()) > 2
