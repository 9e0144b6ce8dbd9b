import pytest
from support import write_clips


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return write_clips(tmp_path_factory.mktemp("clips"), frames=120)


@pytest.fixture
def in_clips(clips, monkeypatch):
    monkeypatch.chdir(clips)
