"""The iteration order of libstdc++'s `unordered_set<int>`.

EvoGym breaks ties in its bounding-box trees by this order. The trees fix the order in which contacts are
summed, so the last bit of a position depends on it.
"""

from collections.abc import Iterable, Iterator

_BUCKET_COUNTS = (13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753)


class HashOrderedSet:
    """The bucket that was opened last comes first, and within a bucket so does the key that was added last."""

    def __init__(self, keys: Iterable[int] = ()) -> None:
        self._buckets: dict[int, list[int]] = {}
        self._bucket_count = _BUCKET_COUNTS[0]
        self._size = 0
        for key in keys:
            self.add(key)

    def __iter__(self) -> Iterator[int]:
        return (key for bucket in reversed(self._buckets.values()) for key in reversed(bucket))

    def __contains__(self, key: int) -> bool:
        return key in self._buckets.get(key % self._bucket_count, ())

    def add(self, key: int) -> None:
        if key in self:
            return
        keys = [key]
        if self._size == self._bucket_count:
            keys = [*self, key]
            self._buckets = {}
            self._bucket_count = next(count for count in _BUCKET_COUNTS if count > self._size)
        for placed in keys:
            self._buckets.setdefault(placed % self._bucket_count, []).append(placed)
        self._size += 1

    def discard(self, key: int) -> None:
        if key in self:
            bucket = key % self._bucket_count
            self._buckets[bucket].remove(key)
            self._size -= 1
            if not self._buckets[bucket]:
                del self._buckets[bucket]
