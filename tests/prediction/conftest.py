import pytest

from myocast.runs import reports
from myocast_plugins.cohorts.paper import files


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr(reports, "write_run_report", lambda *_: None)
    monkeypatch.setattr(files, "save_figures", lambda *_: None)
