"""Python's side of `runtime.memo`."""

import ctypes
import threading
from collections.abc import Callable

import numpy as np

from counterplay.ir.noise import mix
from counterplay.native.block import Block, zeros_apart
from counterplay.native.runtime import memo

_MOST_BYTES = 2**26
_Callback = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64)


class Memo:
    """`make` is given a key and a detail, on whichever thread first needs the key's value."""

    def __init__(self, make: Callable[[int, int], bytes]) -> None:
        self._make, self._lock = make, threading.Lock()
        self._slots, self._entries = np.zeros(memo.SLOT_COUNT, np.uint64), dict[int, np.ndarray]()
        self._bytes = 0
        self._error: BaseException | None = None
        self._callback = _Callback(self._find)
        function = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        self._block = Block(memo.MEMO, {memo.SLOTS: self._slots, memo.MAKE: function})
        self.address = self._block.address

    def _find(self, key: int, detail: int) -> int:
        try:
            with self._lock:
                if key not in self._entries:
                    self._add(key, self._make(key, detail))
                return self._entries[key].ctypes.data + memo.VALUE
        except BaseException as error:  # It cannot pass through native code, so `settle` raises it.
            self._error = error
            return 0

    def _add(self, key: int, value: bytes) -> None:
        entry = self._entries[key] = zeros_apart((memo.VALUE + len(value),), np.uint8)
        entry[:8].view(np.uint64)[0], entry[memo.VALUE :] = key, np.frombuffer(value, np.uint8)
        self._bytes += len(entry)
        if not self._is_full:
            place = mix(key) % memo.SLOT_COUNT
            while self._slots[place]:
                place = (place + 1) % memo.SLOT_COUNT
            self._slots[place] = entry.ctypes.data

    @property
    def _is_full(self) -> bool:
        return len(self._entries) > memo.SLOT_COUNT // 2 or self._bytes > _MOST_BYTES

    def settle(self) -> None:
        """Call this after native code has used the table, and while none does."""
        if self._is_full:
            self._slots[:], self._entries, self._bytes = 0, {}, 0
        error, self._error = self._error, None
        if error:
            raise error
