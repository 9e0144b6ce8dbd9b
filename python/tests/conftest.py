import pytest
from support import encode, planes, write_y4m


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """A folder with master.y4m, and H.264 encodes of it from crf20.mp4 to crf44.mp4."""
    folder = tmp_path_factory.mktemp("clips")
    master = write_y4m(folder / "master.y4m", planes(frames=120))
    for crf in (20, 28, 36, 44):
        encode(master, folder / f"crf{crf}.mp4", "-crf", str(crf))
    return folder


@pytest.fixture
def in_clips(clips, monkeypatch):
    monkeypatch.chdir(clips)
