"""Memory that Python fills for native code to read, or that native threads write."""

import math
from collections.abc import Mapping

import numpy as np

from counterplay.native.lowlevel import Struct, Word

_LINE_PAIR = 128


def bits_of(real: float) -> int:
    return int(np.float64(real).view(np.int64))


def zeros_apart(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """Zeros that share no cache line with anything else, which another thread might be writing."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    block = np.zeros(size + 3 * _LINE_PAIR, dtype=np.uint8)
    start = -block.ctypes.data % _LINE_PAIR + _LINE_PAIR
    return block[start : start + size].view(dtype).reshape(shape)


class Block:
    """One record whose words all have 64 bits. It keeps alive the arrays that they point to."""

    def __init__(self, struct: Struct, values: Mapping[Word, int | np.ndarray] | None = None) -> None:
        self.words = zeros_apart((struct.size // 8,), np.int64)
        self.address: int = self.words.ctypes.data
        self._unsigned, self._kept = self.words.data.cast("B").cast("Q"), dict[int, object]()
        self.update(values or {})

    def __getitem__(self, word: Word) -> int:
        return int(self.words[word.offset // 8])

    def __setitem__(self, word: Word, value: int | np.ndarray) -> None:
        if isinstance(value, np.ndarray):
            self._kept[word.offset], value = value, value.ctypes.data
        self._unsigned[word.offset // 8] = int(value) % 2**64

    def update(self, values: Mapping[Word, int | np.ndarray]) -> None:
        for word, value in values.items():
            self[word] = value

    def point(self, word: Word, address: int, owner: object) -> None:
        """Point into memory that lives as long as its owner does."""
        self._unsigned[word.offset // 8], self._kept[word.offset] = address, owner

    def refer(self, word: Word, target: object) -> None:
        """Point to a Python object itself, or with None to nothing."""
        self._unsigned[word.offset // 8], self._kept[word.offset] = (
            0 if target is None else id(target),
            target,
        )
