"""The one step that Numba cannot vectorise by itself: reading rows of a table at scattered places.

It is written in LLVM's portable vector operations. A plain loop that copies the rows makes the kernel a fifth slower.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

ROWS = 16
"""Read in one call."""
_WORD, _PLACE = ir.IntType(32), ir.IntType(64)


@intrinsic
def gather(_typing: Any, table: Any, index: Any, start: Any, columns: Any) -> tuple[Any, Callable[..., None]]:
    """`columns[:, start : start + ROWS] = table[index[start : start + ROWS]].T`, with no checks.

    The arrays are contiguous and hold 32-bit integers. `table` has four columns.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Sequence[Any]) -> None:
        table, index, columns = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1, 3)
        )
        start = arguments[2]

        def row(number: int) -> Any:
            place = builder.load(builder.gep(index.data, [builder.add(start, _PLACE(number))]))
            rows = builder.bitcast(table.data, ir.VectorType(_WORD, 4).as_pointer())
            return builder.load(builder.gep(rows, [builder.zext(place, _PLACE)]), align=4)

        length = builder.extract_value(columns.shape, 1)
        for number, column in enumerate(_transposed(builder, [row(number) for number in range(ROWS)])):
            address = builder.gep(columns.data, [builder.add(start, builder.mul(length, _PLACE(number)))])
            builder.store(column, builder.bitcast(address, column.type.as_pointer()), align=4)

    return types.void(table, index, types.int64, columns), generate


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Sixteen vectors of four, as four of sixteen: four 4x4 transposes side by side, which processors do cheaply."""

    def shuffled(first: Any, second: Any, picks: Sequence[int]) -> Any:
        return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_WORD, len(picks)), list(picks)))

    def joined(a: Any, b: Any, c: Any, d: Any) -> Any:
        return shuffled(shuffled(a, b, range(8)), shuffled(c, d, range(8)), range(16))

    def zipped(first: Any, second: Any) -> list[Any]:
        """In each group of four: the lower halves of the two interleaved, and then the upper halves."""
        picks = [group + pick for group in range(0, ROWS, 4) for pick in (0, ROWS, 1, ROWS + 1)]
        return [shuffled(first, second, [pick + half for pick in picks]) for half in (0, 2)]

    a, b, c, d = (joined(*rows[first::4]) for first in range(4))
    even, odd = zipped(a, c), zipped(b, d)
    return [*zipped(even[0], odd[0]), *zipped(even[1], odd[1])]
