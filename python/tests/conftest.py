import signal

import pytest
from support import write_clips


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    return write_clips(tmp_path_factory.mktemp("clips"), frames=120)


@pytest.fixture
def in_clips(clips, monkeypatch):
    monkeypatch.chdir(clips)


@pytest.fixture
def ctrl_c():
    """A shell's background job inherits an ignored SIGINT, and Python then never hears it."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)
