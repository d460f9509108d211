import errno

import pytest
from numba.core.caching import IndexDataCacheFile

from gisplan.storage.kernels import kernel


def double(x):
    return 2 * x


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GISPLAN_CACHE", str(tmp_path))


def cache_hits():
    compiled = kernel(double)
    assert compiled(4) == 8
    return compiled.stats.cache_hits.total()


def test_a_kernel_is_compiled_once():
    assert [cache_hits(), cache_hits()] == [0, 1]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_entry_is_compiled_and_stored_again(tmp_path, pattern):
    cache_hits()
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    assert [cache_hits(), cache_hits()] == [0, 1]


def test_a_full_disk_does_not_stop_a_kernel(monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", no_room)
    assert cache_hits() == 0
