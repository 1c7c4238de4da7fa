"""The layout that arrays have throughout NumPy 2. Reading it is far quicker than asking Python."""

from counterplay.native.lowlevel import I32, I64, Struct, inline

_ARRAY = Struct()
_ARRAY.size = object.__basicsize__ - 8
_TYPE, DATA, _RANK, _SHAPE = _ARRAY.add(), _ARRAY.add(), _ARRAY.add(I32), _ARRAY.add()
_STRIDES, _BASE, _DTYPE, _FLAGS = _ARRAY.add(), _ARRAY.add(), _ARRAY.add(), _ARRAY.add(I32)
_IS_CONTIGUOUS = 1


@inline
def is_like(given: int, array: int) -> int:
    """Whether an object is a contiguous array with the dtype and the shape of another, of rank 1 or 2."""
    if _TYPE[given] != _TYPE[array] or _DTYPE[given] != _DTYPE[array] or _RANK[given] != _RANK[array]:
        return False
    shape, wanted, last = _SHAPE[given], _SHAPE[array], 8 * _RANK[array] - 8
    return (
        I64[shape] == I64[wanted]
        and I64[shape + last] == I64[wanted + last]
        and (_FLAGS[given] & _IS_CONTIGUOUS)
    )
