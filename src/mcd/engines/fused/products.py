"""The matrix products of the forward and backward passes.

Each keeps a tile of ten or twelve sums in registers: enough to keep two FMA units busy, and few
enough for AVX2's sixteen registers. `finish(layer, line, lane, sums)` is inlined, and works on each
vector while it is still in its register.
"""

from collections.abc import Callable

from mcd.engines.fused.compilation import kernel
from mcd.engines.fused.layout import STRIP, Layer
from mcd.engines.fused.processor import LANES
from mcd.engines.fused.simd import (
    Vector,
    add_products,
    broadcast,
    fma,
    load,
    several,
    splat,
    store,
    store_sums,
)
from mcd.predictive import Floats

Finish = Callable[[Layer, int, int, Vector], None]

_load_three, _load_four = several(load, 3), several(load, 4)
_broadcast_four, _broadcast_five = several(broadcast, 4), several(broadcast, 5)


def layer_product(finish: Finish, backward: bool) -> Callable[[Layer, Floats, Layer, int], None]:
    """A kernel that fills `target` from `source` through the weights between them.

    Going backward it reads the weights transposed, and leaves out the biases.
    """

    @kernel
    def product(source: Layer, weights: Floats, target: Layer, lanes: int) -> None:
        zero = splat(0.0)
        for lane in range(0, lanes, STRIP):
            for unit in range(0, target.size, 5):
                if backward:
                    left = right = zero, zero, zero, zero, zero
                else:
                    left = right = _broadcast_five(weights, 0, unit, 0, 1)
                for other in range(source.size):
                    if backward:
                        five = _broadcast_five(weights, 1 + unit, other, 1, 0)
                    else:
                        five = _broadcast_five(weights, 1 + other, unit, 0, 1)
                    left = add_products(left, five, load(source.values, 1 + other, lane))
                    right = add_products(right, five, load(source.values, 1 + other, lane + LANES))
                for offset in range(5):
                    finish(target, 1 + unit + offset, lane, left[offset])
                    finish(target, 1 + unit + offset, lane + LANES, right[offset])

    return product


@kernel
def weight_gradients(below: Layer, above: Layer, gradients: Floats, lanes: int) -> None:
    """gradients[i, j] = the sum over lanes of below's value i times above's gradient j"""
    for unit in range(0, above.size, 4):
        for line in range(0, 1 + below.size, 3):
            a = b = c = d = splat(0.0), splat(0.0), splat(0.0)
            for lane in range(0, lanes, LANES):
                three = _load_three(below.values, line, lane, 1, 0)
                a = add_products(a, three, load(above.values, unit + 1, lane))
                b = add_products(b, three, load(above.values, unit + 2, lane))
                c = add_products(c, three, load(above.values, unit + 3, lane))
                d = add_products(d, three, load(above.values, unit + 4, lane))
            for at in range(3):
                store_sums(gradients, line + at, unit, (a[at], b[at], c[at], d[at]))


# A lone output padded to a tile would add half to the paper's network, so it has its own kernels.


@kernel
def lone_output(hidden: Layer, weights: Floats, output: Layer, lanes: int) -> None:
    for lane in range(0, lanes, LANES):
        a, b, c, d = broadcast(weights, 0, 0), splat(0.0), splat(0.0), splat(0.0)
        for line in range(1, 1 + hidden.size, 4):
            values = _load_four(hidden.values, line, lane, 1, 0)
            four = _broadcast_four(weights, line, 0, 1, 0)
            a, b = fma(values[0], four[0], a), fma(values[1], four[1], b)
            c, d = fma(values[2], four[2], c), fma(values[3], four[3], d)
        store(output.values, 1, lane, (a + b) + (c + d))


def lone_output_backward(finish: Finish) -> Callable[[Layer, Floats, Floats, Layer, int], None]:
    """A kernel that does the work of `weight_gradients` and a backward product in one sweep."""

    @kernel
    def sweep(hidden: Layer, weights: Floats, gradients: Floats, output: Layer, lanes: int) -> None:
        total = zero = splat(0.0)
        for lane in range(0, lanes, LANES):
            total = total + load(output.values, 1, lane)
        store_sums(gradients, 0, 0, (total, zero, zero, zero))  # the bias's
        for line in range(1, 1 + hidden.size, 4):
            sums, four = (zero, zero, zero, zero), _broadcast_four(weights, line, 0, 1, 0)
            for lane in range(0, lanes, LANES):
                error = load(output.values, 1, lane)
                sums = add_products(sums, _load_four(hidden.values, line, lane, 1, 0), error)
                for offset in range(4):
                    finish(hidden, line + offset, lane, four[offset] * error)
            store_sums(gradients, line, 0, sums)

    return sweep
