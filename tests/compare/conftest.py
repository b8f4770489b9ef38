import pytest


@pytest.fixture(autouse=True)
def fresh_home(tmp_path, monkeypatch):
    """No consent is remembered from elsewhere, and ./runs is the test's own."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
