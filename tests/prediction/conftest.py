import pytest

from myocast_plugins.cohorts import training


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr(training, "write_report", lambda *_: None)
