"""A tiny language for the runtime, so that it reads as Python and runs as machine code.

A `@native` function is never run by Python. Every value in it is a 64-bit int that wraps, addresses
included. Comparisons are signed; `>>`, `//` and `%` are unsigned. It may use `if`, `while`,
`for ... in range`, other native functions, module-level ints, `Word`s and the intrinsics below.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def native(function: Function) -> Function:
    function.__dict__["linkage"] = "noinline"
    return function


def inline(function: Function) -> Function:
    function.__dict__["linkage"] = "alwaysinline"
    return function


@dataclass(frozen=True)
class Word:
    """An integer in memory, at `offset` from the address that indexes it: `NEXT[sprite]`."""

    offset: int
    size: int
    signed: bool = False

    def __getitem__(self, address: int) -> int:
        raise TypeError("only native functions can read a Word")

    def __setitem__(self, address: int, value: int) -> None:
        raise TypeError("only native functions can write a Word")


U8, U16, U32 = Word(0, 1), Word(0, 2), Word(0, 4)
I32, I64 = Word(0, 4, signed=True), Word(0, 8, signed=True)


class Struct:
    """Hands out the words of a record, in order and aligned."""

    def __init__(self) -> None:
        self.size = 0

    def add(self, like: Word = I64, count: int = 1) -> Word:
        """The next word, or the first of `count` of them."""
        offset = -(-self.size // like.size) * like.size
        self.size = offset + count * like.size
        return Word(offset, like.size, like.signed)


@dataclass(frozen=True)
class Intrinsic:
    """LLVM instructions over the arguments {0}, {1}...; {r} is the result and a stem for temporaries."""

    code: str
    declaration: str = ""

    def __call__(self, *arguments: int) -> int:
        raise TypeError("only native functions can call an intrinsic")


def python_api(name: str, arguments: int) -> Intrinsic:
    """A function of Python's C API whose arguments are pointers or longs."""
    listed = ", ".join(f"i64 {{{place}}}" for place in range(arguments))
    return Intrinsic(
        f"{{r}} = call i64 @{name}({listed})", f"declare i64 @{name}({', '.join(['i64'] * arguments)})"
    )


_POINTER = "{r}.p = inttoptr i64 {0} to ptr\n"
_NOTHING = "\n{r} = add i64 0, 0"

copy = Intrinsic(
    _POINTER + "{r}.s = inttoptr i64 {1} to ptr\n"
    "call void @llvm.memcpy.p0.p0.i64(ptr {r}.p, ptr {r}.s, i64 {2}, i1 false)" + _NOTHING
)
"""copy(target, source, size)"""
fill = Intrinsic(
    _POINTER + "{r}.b = trunc i64 {1} to i8\n"
    "call void @llvm.memset.p0.i64(ptr {r}.p, i8 {r}.b, i64 {2}, i1 false)" + _NOTHING
)
"""fill(target, byte, size)"""
_SIZE_AND_ALIGNMENT = "i64 {r}.m, i64 64" if sys.platform == "win32" else "i64 64, i64 {r}.m"
allocate = Intrinsic(
    "{r}.n = add i64 {0}, 63\n{r}.m = and i64 {r}.n, -64\n"
    "{r}.p = call ptr @counterplay.allocate(" + _SIZE_AND_ALIGNMENT + ")\n{r} = ptrtoint ptr {r}.p to i64"
)
"""allocate(size) gives a block aligned to a cache line, or 0."""
release = Intrinsic(_POINTER + "call void @counterplay.release(ptr {r}.p)" + _NOTHING)
call = Intrinsic(_POINTER + "{r} = call i64 {r}.p(i64 {1}, i64 {2})")
"""call(function, first, second)"""
call_with_three = Intrinsic(_POINTER + "{r} = call i64 {r}.p(i64 {1}, i64 {2}, i64 {3})")
prefetch = Intrinsic(_POINTER + "call void @llvm.prefetch.p0(ptr {r}.p, i32 0, i32 3, i32 1)" + _NOTHING)
load_shared = Intrinsic(_POINTER + "{r} = load atomic i64, ptr {r}.p acquire, align 8")
store_shared = Intrinsic(_POINTER + "store atomic i64 {1}, ptr {r}.p release, align 8" + _NOTHING)
exchange_if = Intrinsic(
    _POINTER + "{r}.x = cmpxchg ptr {r}.p, i64 {1}, i64 {2} acq_rel acquire\n"
    "{r}.b = extractvalue {{i64, i1}} {r}.x, 1\n{r} = zext i1 {r}.b to i64"
)
"""exchange_if(address, expected, new) says whether it stored."""
give_way = Intrinsic("{r}.n = call i32 @counterplay.give_way()" + _NOTHING)
real_difference = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n{r}.b = bitcast i64 {1} to double\n"
    "{r}.d = fsub double {r}.a, {r}.b\n{r} = bitcast double {r}.d to i64"
)
"""The bits of the difference of two reals, given their bits."""
real_of = Intrinsic("{r}.d = sitofp i64 {0} to double\n{r} = bitcast double {r}.d to i64")
"""The bits of an int as a real."""
real_affine = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n{r}.b = bitcast i64 {1} to double\n"
    "{r}.c = bitcast i64 {2} to double\n"
    "{r}.p = fmul double {r}.a, {r}.b\n{r}.d = fadd double {r}.p, {r}.c\n{r} = bitcast double {r}.d to i64"
)
"""The bits of a * b + c, given theirs."""
nearest_int = Intrinsic(
    "{r}.a = bitcast i64 {0} to double\n{r}.b = fadd double {r}.a, 0.5\n"
    "{r}.c = call i32 @llvm.fptosi.sat.i32.f64(double {r}.b)\n{r}.d = sitofp i32 {r}.c to double\n"
    "{r}.e = fcmp ogt double {r}.d, {r}.b\n{r}.f = zext i1 {r}.e to i64\n"
    "{r}.g = sext i32 {r}.c to i64\n{r} = sub i64 {r}.g, {r}.f"
)
"""To the real with these bits, with halves going up."""
_BROADCAST = """
{r}.nEND = trunc i64 {END} to i32
{r}.iEND = insertelement <16 x i32> poison, i32 {r}.nEND, i64 0
{r}.sEND = shufflevector <16 x i32> {r}.iEND, <16 x i32> poison, <16 x i32> zeroinitializer
{r}.hEND = bitcast <16 x i32> {r}.sEND to <32 x i16>
"""
pairs_within = Intrinsic(
    _POINTER
    + _BROADCAST.replace("END", "1")
    + _BROADCAST.replace("END", "2")
    + """{r}.v = load <32 x i16>, ptr {r}.p, align 4
{r}.d = sub <32 x i16> {r}.v, {r}.h1
{r}.e = call <32 x i16> @llvm.usub.sat.v32i16(<32 x i16> {r}.d, <32 x i16> {r}.h2)
{r}.w = bitcast <32 x i16> {r}.e to <16 x i32>
{r}.b = icmp eq <16 x i32> {r}.w, zeroinitializer
{r}.m = bitcast <16 x i1> {r}.b to i16
{r} = zext i16 {r}.m to i64"""
)
"""pairs_within(address, low, width) has a bit for each of sixteen pairs of 16-bit ints that exceeds `low`,
modulo 2^16, by no more than `width` in both halves."""
narrow_below = Intrinsic(
    _POINTER
    + """{r}.s = inttoptr i64 {1} to ptr
{r}.v = load <16 x i64>, ptr {r}.s, align 8
{r}.n = trunc <16 x i64> {r}.v to <16 x i8>
store <16 x i8> {r}.n, ptr {r}.p, align 1
{r}.e = insertelement <2 x i64> poison, i64 {2}, i64 0
{r}.o = insertelement <2 x i64> {r}.e, i64 {3}, i64 1
{r}.l = shufflevector <2 x i64> {r}.o, <2 x i64> poison, <16 x i32> <LANES>
{r}.b = icmp uge <16 x i64> {r}.v, {r}.l
{r}.m = bitcast <16 x i1> {r}.b to i16
{r}.z = icmp eq i16 {r}.m, 0
{r} = zext i1 {r}.z to i64""".replace("LANES", ", ".join(["i32 0, i32 1"] * 8))
)
"""narrow_below(target, source, even, odd) copies sixteen words to bytes, and says whether those in even
places and those in odd places are all from 0 to below their bound."""
lowest_bit = Intrinsic("{r} = call i64 @llvm.cttz.i64(i64 {0}, i1 false)")
is_checked = Intrinsic("{r} = add i64 0, {checked}")
"""Whether this is the bounds-checked build."""

DECLARATIONS = """
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare i64 @llvm.fptosi.sat.i64.f64(double)
declare i64 @llvm.cttz.i64(i64, i1)
declare <32 x i16> @llvm.usub.sat.v32i16(<32 x i16>, <32 x i16>)
declare i64 @llvm.smin.i64(i64, i64)
declare i64 @llvm.smax.i64(i64, i64)
declare ptr @counterplay.allocate(i64, i64)
declare void @counterplay.release(ptr)
declare i32 @counterplay.give_way()
"""
