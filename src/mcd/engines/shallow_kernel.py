# mypy: ignore-errors
"""A shortcut for training the paper's network on a GPU: one hidden layer, and one output.

Its weights and Adam's moments fit in a block's registers, so a step reads only its batch. It takes
the arguments of `kernel.train_steps`, and trains alike.
"""

import triton
import triton.language as tl

from mcd.engines.kernel import COUNTS, OUTPUT_TILE, PRECISION, activate, adam_step, draw_mask


@triton.jit(do_not_specialize=COUNTS)
def train_shallow(
    parameters, means, squares, values, slopes,
    x, y, tables, orders, streams, mask_keys, thresholds, scales, floors, decays, schedule,
    input_counts, first, last, first_epoch, epochs, rows, columns, batch_size,
    width, depth, outputs, INPUTS: tl.constexpr, WIDTH: tl.constexpr,
    ACTIVATION: tl.constexpr, beta2, decoupled_decay, input_lasso, beta, moment_weight,
    LANES: tl.constexpr, INPUT_TILE: tl.constexpr,
):  # fmt: skip
    network, lane = tl.program_id(0).to(tl.int64), tl.arange(0, LANES)
    column, unit = tl.arange(0, INPUTS), tl.arange(0, WIDTH)
    x, y = x + tl.load(tables + network) * rows * columns, y + network * rows
    orders += tl.load(streams + network) * epochs * rows
    thresholds, scales = thresholds + 2 * network, scales + 2 * network
    key, decay = tl.load(mask_keys + network).to(tl.uint32), 2 * tl.load(decays + network)
    inputs = tl.load(input_counts + network).to(tl.int32)
    first_unit, per_epoch = lane[:, None] * (inputs + width), tl.cdiv(rows, batch_size)

    line = network * (INPUTS + OUTPUT_TILE) * WIDTH
    lower = line + column[:, None] * WIDTH + unit[None, :]
    upper = line + INPUTS * WIDTH + unit * OUTPUT_TILE
    w1, m1, s1 = tl.load(parameters + lower), tl.load(means + lower), tl.load(squares + lower)
    w2, m2, s2 = tl.load(parameters + upper), tl.load(means + upper), tl.load(squares + upper)

    for step in tl.range(first, last, disable_licm=True):
        place = step % per_epoch * batch_size
        count = tl.minimum(batch_size, rows - place)
        order = orders + (step // per_epoch - first_epoch) * rows + place
        row = tl.load(order + lane, lane < count, 0).to(tl.int32)
        given = tl.load(x + row[:, None] * columns + column[None, :], column[None, :] < inputs, 0.0)
        target, rate = tl.load(y + row), tl.load(schedule + 3 * step)
        step_size, epsilon = tl.load(schedule + 3 * step + 1), tl.load(schedule + 3 * step + 2)
        adam = (decay, beta2, step_size, epsilon, 1 - rate * decoupled_decay)

        given *= draw_mask(key, first_unit + column[None, :], step, thresholds, scales)
        given = tl.where(column[None, :] == inputs, 1.0, given)
        value, slope = activate(tl.dot(given, w1, input_precision=PRECISION), ACTIVATION)
        mask = draw_mask(key, first_unit + inputs + unit[None, :], step, thresholds + 1, scales + 1)
        mask = tl.where(unit[None, :] < width, mask, 0.0)
        value = tl.where(unit[None, :] == width, 1.0, value * mask)
        miss = tl.sum(value * w2[None, :], 1) - target
        pull = tl.where(lane < count, 2 * miss / count, 0.0)[:, None]

        passed = pull * w2[None, :] * slope * mask
        gradient = tl.dot(tl.trans(given), passed, input_precision=PRECISION)
        w2, m2, s2 = adam_step(w2, m2, s2, tl.sum(pull * value, 0), unit < width, adam)
        w1, m1, s1 = adam_step(w1, m1, s1, gradient, column[:, None] < inputs, adam)

    tl.debug_barrier()
    tl.store(parameters + lower, w1)
    tl.store(means + lower, m1)
    tl.store(squares + lower, s1)
    tl.store(parameters + upper, w2)
    tl.store(means + upper, m2)
    tl.store(squares + upper, s2)
