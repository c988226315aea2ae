"""The iteration order of libstdc++'s `unordered_set<int>`.

EvoGym breaks ties in its bounding-box trees by this order. The trees fix the order in which contacts are
summed, so the last bit of a position depends on it.
"""

from collections.abc import Iterable, Iterator

_BUCKET_COUNTS = (13, 29, 59, 127, 257, 541, 1109)


class HashOrderedSet:
    def __init__(self, keys: Iterable[int] = ()) -> None:
        self._keys: list[int] = []
        self._buckets = 0
        for key in keys:
            self.add(key)

    def __iter__(self) -> Iterator[int]:
        return iter(self._keys)

    def add(self, key: int) -> None:
        if key in self._keys:
            return
        if len(self._keys) == self._buckets:
            self._buckets = next(count for count in _BUCKET_COUNTS if count > self._buckets)
            earlier, self._keys = self._keys, []
            for old in earlier:
                self._place(old)
        self._place(key)

    def discard(self, key: int) -> None:
        if key in self._keys:
            self._keys.remove(key)

    def _place(self, key: int) -> None:
        """A key goes to the front of its bucket, or of the whole list if its bucket is empty."""
        same_bucket = (i for i, other in enumerate(self._keys) if (other - key) % self._buckets == 0)
        self._keys.insert(next(same_bucket, 0), key)
