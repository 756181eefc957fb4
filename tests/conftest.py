import pytest
from hypothesis import settings

import myocast
from helpers import cli
from myocast.testing import isolated_registry  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


def calibrated(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    cli("example", name, folder)
    cli("calibrate", folder / "study.toml", "--out", folder / "run")
    return myocast.load(folder / "run")


@pytest.fixture(scope="session")
def kleaveland(tmp_path_factory):
    return calibrated("kleaveland", tmp_path_factory)


@pytest.fixture(scope="session")
def nakano(tmp_path_factory):
    return calibrated("nakano", tmp_path_factory)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
