"""A damaged cache of compiled kernels heals itself."""

import numba
import pytest

from rcc.engine.compilation import entry_point

HARMS = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "with a hole": lambda content: content[: len(content) // 4] + b"\xff" * 64 + content[len(content) // 4 + 64 :],
}


def is_loaded_from_disk():
    @entry_point
    def double(number):
        return 2 * number

    assert double(21) == 42
    return bool(double.stats.cache_hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("harm", HARMS)
def test_it_is_compiled_once_more_and_then_used_again(tmp_path, monkeypatch, pattern, harm):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not is_loaded_from_disk()
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(HARMS[harm](path.read_bytes()))
    assert [is_loaded_from_disk(), is_loaded_from_disk()] == [False, True]
