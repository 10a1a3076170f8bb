"""Where the cache is."""

import platformdirs

from uncast.core import cache


def test_the_earlier_folder_is_used_on_systems_whose_usual_one_differs(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "old"))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "Caches")
    assert cache.folder("outputs") == tmp_path / "Caches/outputs"
    (tmp_path / "old/uncast/outputs").mkdir(parents=True)
    assert cache.folder("outputs") == tmp_path / "old/uncast/outputs"
