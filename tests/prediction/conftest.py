import pytest

from myocast.runs import reports


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr(reports, "write_run_report", lambda *_: None)
