"""The matrix products of the forward and backward passes.

Each keeps a tile of eight vectors in registers, as two quads: enough to hide the latency of two
FMA units, and few enough for AVX2's sixteen registers. `finish(layer, line, lane, sums)` is
inlined, and stores each vector while it is still in its register.
"""

from collections.abc import Callable

from mcd.engines.fused.layout import STRIP, Layer
from mcd.engines.fused.simd import (
    LANES,
    Vector,
    broadcast,
    fma,
    inline,
    kernel,
    load,
    splat,
    store,
    store_sums,
)
from mcd.engines.interface import Floats

Quad = tuple[Vector, Vector, Vector, Vector]
Finish = Callable[[Layer, int, int, Vector], None]


@inline
def _zeros() -> Quad:
    return splat(0.0), splat(0.0), splat(0.0), splat(0.0)


@inline
def _load_four(values: Floats, line: int, lane: int) -> Quad:
    return (
        load(values, line, lane),
        load(values, line + 1, lane),
        load(values, line + 2, lane),
        load(values, line + 3, lane),
    )


@inline
def _broadcast_four(weights: Floats, line: int, column: int, down: int, across: int) -> Quad:
    return (
        broadcast(weights, line, column),
        broadcast(weights, line + down, column + across),
        broadcast(weights, line + 2 * down, column + 2 * across),
        broadcast(weights, line + 3 * down, column + 3 * across),
    )


@inline
def _add_products(sums: Quad, quad: Quad, factor: Vector) -> Quad:
    return (
        fma(quad[0], factor, sums[0]),
        fma(quad[1], factor, sums[1]),
        fma(quad[2], factor, sums[2]),
        fma(quad[3], factor, sums[3]),
    )


def layer_product(finish: Finish, backward: bool) -> Callable[[Layer, Floats, Layer, int], None]:
    """A kernel that fills `target` from `source` through the weights between them.

    Going backward it reads the weights transposed, and leaves out the biases.
    """

    @kernel
    def product(source: Layer, weights: Floats, target: Layer, lanes: int) -> None:
        for lane in range(0, lanes, STRIP):
            for unit in range(0, target.size, 4):
                left = right = _zeros() if backward else _broadcast_four(weights, 0, unit, 0, 1)
                for other in range(source.size):
                    if backward:
                        four = _broadcast_four(weights, 1 + unit, other, 1, 0)
                    else:
                        four = _broadcast_four(weights, 1 + other, unit, 0, 1)
                    left = _add_products(left, four, load(source.values, 1 + other, lane))
                    right = _add_products(right, four, load(source.values, 1 + other, lane + LANES))
                for offset in range(4):
                    finish(target, 1 + unit + offset, lane, left[offset])
                    finish(target, 1 + unit + offset, lane + LANES, right[offset])

    return product


@kernel
def weight_gradients(below: Layer, above: Layer, gradients: Floats, lanes: int) -> None:
    """gradients[i, j] = the sum over lanes of below's value i times above's gradient j"""
    for unit in range(0, above.size, 4):
        for line in range(0, 1 + below.size, 2):
            upper = lower = _zeros()
            for lane in range(0, lanes, LANES):
                four = _load_four(above.values, 1 + unit, lane)
                upper = _add_products(upper, four, load(below.values, line, lane))
                lower = _add_products(lower, four, load(below.values, line + 1, lane))
            store_sums(gradients, line, unit, upper)
            store_sums(gradients, line + 1, unit, lower)


# A lone output padded to a quad would add half to the paper's network, so it has its own kernels.


@kernel
def lone_output(hidden: Layer, weights: Floats, output: Layer, lanes: int) -> None:
    for lane in range(0, lanes, LANES):
        a, b, c, d = broadcast(weights, 0, 0), splat(0.0), splat(0.0), splat(0.0)
        for line in range(1, 1 + hidden.size, 4):
            values = _load_four(hidden.values, line, lane)
            four = _broadcast_four(weights, line, 0, 1, 0)
            a, b = fma(values[0], four[0], a), fma(values[1], four[1], b)
            c, d = fma(values[2], four[2], c), fma(values[3], four[3], d)
        store(output.values, 1, lane, (a + b) + (c + d))


def lone_output_backward(finish: Finish) -> Callable[[Layer, Floats, Floats, Layer, int], None]:
    """A kernel that does the work of `weight_gradients` and a backward product in one sweep."""

    @kernel
    def sweep(hidden: Layer, weights: Floats, gradients: Floats, output: Layer, lanes: int) -> None:
        total = splat(0.0)
        for lane in range(0, lanes, LANES):
            total = total + load(output.values, 1, lane)
        # The first sum is the bias's gradient; the units' overwrite the other three.
        store_sums(gradients, 0, 0, (total, total, total, total))
        for line in range(1, 1 + hidden.size, 4):
            sums, four = _zeros(), _broadcast_four(weights, line, 0, 1, 0)
            for lane in range(0, lanes, LANES):
                error = load(output.values, 1, lane)
                sums = _add_products(sums, _load_four(hidden.values, line, lane), error)
                for offset in range(4):
                    finish(hidden, line + offset, lane, four[offset] * error)
            store_sums(gradients, line, 0, sums)

    return sweep
