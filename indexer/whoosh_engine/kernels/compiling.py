"""Makes kernels, and gives them the processor's instructions that Numba has no function for."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic
from numba.np.numpy_support import carray
from xxhash import xxh32_hexdigest

from indexer.arrays import Array
from indexer.whoosh_engine.kernels.layout import Integer, Record

_Function = TypeVar("_Function", bound=Callable[..., Any])


@cache
def _edition() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return xxh32_hexdigest(b"".join(path.read_bytes() for path in sources))


def _compiled(function: _Function, counts_references: bool) -> _Function:
    # Numba keeps a kernel under this name, and would not notice a change in the ones it calls.
    function.__qualname__ += f"_{_edition()}"
    options: Any = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": counts_references}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # with no folder to write to, each process compiles for itself
        compiled.enable_caching()
    return cast(_Function, compiled)


def kernel(function: _Function) -> _Function:
    """Compiled on first use, and kept on the disk for later processes."""
    return _compiled(function, counts_references=True)


def lean_kernel(function: _Function) -> _Function:
    """One that makes and returns no array. Counting references took a quarter of their time."""
    return _compiled(function, counts_references=False)


def _instruction(result: Any, emit: Callable[[Any, Any, Any], Any]) -> Callable[[Any], Any]:
    """A function of one integer. `emit` gets the builder, the integer and the result's type."""

    def typed(_context: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return emit(builder, arguments[0], context.get_value_type(result))

        return result(numba.int64), generate

    return cast(Callable[[Any], Any], intrinsic(typed))


bit_count: Callable[[Integer], int] = _instruction(
    numba.int64, lambda builder, bits, _: builder.ctpop(bits)
)
# The place of the lowest bit that is set.
lowest_bit: Callable[[Integer], int] = _instruction(
    numba.int64, lambda builder, bits, _: builder.cttz(bits, ir.IntType(1)(0))
)
# Numba's own `bits - 1` is undefined when only the highest bit is set.
without_lowest: Callable[[Integer], int] = _instruction(
    numba.int64, lambda builder, bits, kind: builder.and_(bits, builder.sub(bits, kind(1)))
)
_pointer = _instruction(
    numba.types.voidptr, lambda builder, address, kind: builder.inttoptr(address, kind)
)


def _emit_prefetch(builder: Any, address: Any, _kind: Any) -> Any:
    pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
    # For reading, into every level, as data.
    builder.call(function, [builder.inttoptr(address, pointer), number(0), number(3), number(1)])
    return address


# Starts to load the memory at an address. It never waits, and never faults.
prefetch: Callable[[Integer], object] = _instruction(numba.int64, _emit_prefetch)


@kernel
def at_address(address: Integer, length: Integer, kind: Any) -> Array:
    array: Array = carray(_pointer(address), int(length), kind)
    return array


@kernel
def mapped(span: Record, kind: Any) -> Array:
    return at_address(span.address, span.length, kind)
