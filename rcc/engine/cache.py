"""Numba's cache on disk, made to treat a damaged file as a missing one, so that it is compiled and written again."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

from numba.core import caching, serialize


class HealingCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(
            self.cache_path, self._impl.filename_base, self._impl.locator.get_source_stamp()
        )


class _CheckedFiles(caching.IndexDataCacheFile):
    """Each entry has a checksum, since damaged machine code would load, and then crash or give wrong numbers."""

    def save(self, key: Any, data: Any) -> None:
        content = serialize.dumps((key, data))
        with contextlib.suppress(OSError):  # a full disk costs only the next run's time
            super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            checksum, content = super().load(key)
            if checksum == hashlib.sha256(content).digest():
                saved_for, data = pickle.loads(content)
                return data if saved_for == key else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with contextlib.suppress(Exception):
            return dict(super()._load_index())
        return {}
