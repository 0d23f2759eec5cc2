"""cuda's functions for positions, barriers, warps and bits."""

from ....ir.types import BOOL, F16, F32, F64, I16, I32, I64, U16, U32, U64
from ..api import VECTORS
from ..operations.emitter import Emitter
from ..types.promotion import FLOATS, SIGNED, UNSIGNED, alike
from ..types.values import GridGroup, Scalar, Tuple, Value, Vector, literal_int
from .registry import implements, method, register

WARP_SIZE = 32
FULL_MASK = 0xFFFFFFFF


def _across_grid(name: str, e: Emitter, ndim: Value) -> Value:
    count = literal_int(ndim)
    if count not in (1, 2, 3):
        e.refuse(
            f"{e.callee} needs the number of dimensions, written as 1, 2 or 3",
            f"write `i = cuda.{name}(1)`, or `x, y = cuda.{name}(2)`",
            0,
        )

    def along(axis: str) -> Scalar:
        def read(special: str) -> Scalar:
            return e.special(f"{special}.{axis}", I64)

        if name == "gridsize":
            return e.op("mul", read("gridDim"), read("blockDim"))
        return e.op("add", e.op("mul", read("blockIdx"), read("blockDim")), read("threadIdx"))

    return along("x") if count == 1 else Tuple(tuple(map(along, "xyz"[:count])))


register("grid", _across_grid, "grid")
register("gridsize", _across_grid, "gridsize")

# Barriers and fences


@implements("syncthreads")
def _syncthreads(e: Emitter) -> None:
    e.builder.emit("barrier", e.constant(0).word)


def _counting_barrier(name: str, e: Emitter, predicate: Value) -> Value:
    number = e.convert(e.integer(predicate, e.callee, 0), I32)
    # Every thread has a predicate that holds if none has one that does not.
    flag = e.op("eq", number, 0) if name == "and" else number
    count = Scalar(I32, e.builder.emit("barrier", flag.word))
    return (
        count
        if name == "count"
        else e.convert(e.op("eq" if name == "and" else "ne", count, 0), I32)
    )


def _fence(scope: str, e: Emitter) -> None:
    e.builder.emit("fence", detail=scope)


for _name in ("count", "and", "or"):
    register(f"syncthreads_{_name}", _counting_barrier, _name)
register("threadfence_block", _fence, "block")
register("threadfence", _fence, "device")
register("threadfence_system", _fence, "device")


@implements("cg.this_grid")
def _this_grid(e: Emitter) -> Value:
    return GridGroup(())


@method("sync", GridGroup)
def _grid_sync(e: Emitter, group: GridGroup) -> Value:
    e.builder.emit("grid_barrier")
    return e.constant(0, I32)


@implements("nanosleep")
def _nanosleep(e: Emitter, nanoseconds: Value, /) -> None:
    e.real(nanoseconds, e.callee, 0)
    e.builder.emit("sleep")


# Warps


def _mask(e: Emitter, mask: Value, strict: bool = True) -> int:
    number = e.real(mask, f"the mask of {e.callee}", 0)
    if strict and number.dtype.kind not in "iu":
        help = "the mask comes first: 0xFFFFFFFF names the whole warp"
        e.wrong_type(number, f"the mask of {e.callee} must be an integer", 0, help)
    if strict and number.dtype.itemsize < 4:
        e.wrong_type(number, "a mask has 32 bits", 0, e.cast_help("uint32", 0))
    return e.convert(number, U32).word


@implements("syncwarp")
def _syncwarp(e: Emitter, mask: Value | None = None, /) -> None:
    e.builder.emit("syncwarp", _mask(e, mask or e.constant(FULL_MASK), strict=False))


def _shuffle(op: str, e: Emitter, mask: Value, value: Value, lane: Value) -> Value:
    word, number = _mask(e, mask), e.real(value, e.callee, 1)
    if number.dtype not in (I32, I64, F32, F64):
        needs = f"{e.callee} moves only int32, int64, float32 and float64"
        e.wrong_type(
            number, needs, 1, e.cast_help("float32" if number.dtype == F16 else "int32", 1)
        )
    source = e.integer(lane, e.callee, 2)
    if source.dtype.itemsize < 4:
        e.wrong_type(source, f"{e.callee} needs 32 bits here", 2, e.cast_help("int32", 2))
    operands = (word, number.word, e.convert(source, I32).word, e.constant(WARP_SIZE).word)
    return Scalar(number.dtype, e.builder.emit(op, *operands, dtype=number.dtype))


def _shuffle_from(e: Emitter, mask: Value, value: Value, src_lane: Value) -> Value:
    return _shuffle("shuffle", e, mask, value, src_lane)


def _shuffle_by(op: str, e: Emitter, mask: Value, value: Value, delta: Value) -> Value:
    return _shuffle(op, e, mask, value, delta)


def _shuffle_xor(e: Emitter, mask: Value, value: Value, lane_mask: Value) -> Value:
    return _shuffle("shuffle_xor", e, mask, value, lane_mask)


register("shfl_sync", _shuffle_from)
register("shfl_up_sync", _shuffle_by, "shuffle_up")
register("shfl_down_sync", _shuffle_by, "shuffle_down")
register("shfl_xor_sync", _shuffle_xor)


def _vote(op: str, e: Emitter, mask: Value, predicate: Value, /) -> Value:
    word, test = _mask(e, mask), e.real(predicate, e.callee, 1)
    if test.dtype.kind == "f":
        help = f"compare it, as in `{e.quote(1)} != 0`"
        e.wrong_type(test, f"{e.callee} needs a bool or an integer", 1, help)
    result = e.builder.emit(op, word, e.op("ne", test, 0).word)
    return e.convert(Scalar(U32, result), I32) if op == "ballot" else Scalar(BOOL, result)


for _name, _op in {
    "all": "vote_all",
    "any": "vote_any",
    "eq": "vote_same",
    "ballot": "ballot",
}.items():
    register(f"{_name}_sync", _vote, _op)


def _match(op: str, e: Emitter, mask: Value, value: Value, /) -> Value:
    cases = tuple((I32, dtype) for dtype in (I32, I64, F32, F64))
    lanes, number = e.match(e.callee, cases, mask, value)
    peers = Scalar(U32, e.builder.emit(op, _mask(e, lanes), number.word))
    signed = e.convert(peers, I32)
    return signed if op == "match_any" else Tuple((signed, e.op("ne", peers, 0)))


register("match_any_sync", _match, "match_any")
register("match_all_sync", _match, "match_all")


@implements("activemask")
def _activemask(e: Emitter) -> Value:
    return e.special("activemask", U32)


@implements("lanemask_lt")
def _lanemask_lt(e: Emitter) -> Value:
    bit = e.op("shl", e.constant(1), e.special("laneid", I64))
    return Scalar(U32, e.op("sub", bit, 1).word)


# Bits and arithmetic


def _count_bits(op: str, e: Emitter, x: Value, /) -> Value:
    return e.op(op, *e.match(e.callee, alike(1, *SIGNED, *UNSIGNED), x))


register("popc", _count_bits, "popc")
register("clz", _count_bits, "clz")


@implements("brev")
def _brev(e: Emitter, x: Value, /) -> Value:
    return e.op("brev", *e.match(e.callee, alike(1, U32, U64), x))


@implements("ffs")
def first_set(e: Emitter, x: Value, /) -> Scalar:
    (number,) = e.match(e.callee, alike(1, *SIGNED, *UNSIGNED), x)
    if number.dtype.itemsize < 4:
        e.wrong_type(x, f"{e.callee} needs 32 or 64 bits", 0, e.cast_help("uint32", 0))
    wide = e.convert(number, I64)
    lowest = e.op("and", wide, e.op("neg", wide))
    return Scalar(U32, e.op("sub", e.constant(64), e.op("clz", lowest)).word)


@implements("fma")
def _fma(e: Emitter, a: Value, b: Value, c: Value, /) -> Value:
    return e.op("fma", *e.match(e.callee, alike(3, *FLOATS), a, b, c))


@implements("cbrt")
def _cbrt(e: Emitter, x: Value, /) -> Value:
    return e.op("cbrt", *e.match(e.callee, alike(1, *FLOATS), x))


@implements("selp")
def _selp(e: Emitter, test: Value, a: Value, b: Value, /) -> Value:
    flag, first, second = (e.real(x, e.callee, k) for k, x in enumerate((test, a, b)))
    if first.dtype != second.dtype or first.dtype not in (I16, U16, I32, U32, I64, U64, F32, F64):
        e.refuse(
            f"{e.callee} cannot choose between {first.describe()} and {second.describe()}",
            "give both one type of 16 bits or more, or write `a if test else b`",
        )
    if flag.dtype != BOOL:
        e.wrong_type(flag, f"{e.callee} needs a bool", 0, f"write `{e.quote(0)} != 0`")
    return e.select(flag, first, second)


def _vector(name: str, e: Emitter, *components: Value) -> Value:
    dtype, count = VECTORS[name]
    parts = [
        e.convert(e.real(part, e.callee, k), dtype)
        for k, given in enumerate(components)
        for part in (given.items if isinstance(given, Vector) else (given,))
    ]
    if len(parts) != count:
        e.refuse(f"a {name} has {count} components, not {len(parts)}", f"give it {count} numbers")
    return Vector(tuple(parts))


for _name in VECTORS:
    register(_name, _vector, _name)
