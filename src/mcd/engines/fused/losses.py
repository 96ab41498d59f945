"""The gradients of the losses in `mcd.parts.likelihoods`, written over the outputs."""

from mcd.engines.fused.layout import CONSTANT_NOISE, SHARE, TARGET, Layer, Workspace, layer_of
from mcd.engines.fused.processor import LANES
from mcd.engines.fused.simd import (
    Vector,
    exp_negative,
    inline,
    kernel,
    load,
    maximum,
    splat,
    sqrt,
    store,
)


@kernel
def loss_gradient(space: Workspace, lanes: int) -> None:
    output = layer_of(space, len(space.sizes) - 1)
    for lane in range(0, lanes, LANES):
        y, share = load(space.batch, TARGET, lane), load(space.batch, SHARE, lane)
        if space.likelihood == CONSTANT_NOISE:
            store(output.values, 1, lane, 2.0 * share * (load(output.values, 1, lane) - y))
        else:
            _mixture_gradient(output, lane, y, share, space.noise_floor)


@inline
def _component(
    output: Layer, index: int, lane: int, y: Vector, floor: float
) -> tuple[Vector, Vector, Vector, Vector]:
    """Its logit, the target's z-score, its deviation, and that deviation's slope."""
    count = (output.size + 1) // 3
    raw = load(output.values, 1 + count + index, lane)
    slope = exp_negative(raw)
    std = floor + slope + maximum(raw, splat(0.0))
    logit = load(output.values, 2 * count + index, lane) if index else splat(0.0)
    return logit, (y - load(output.values, 1 + index, lane)) / std, std, slope


@inline
def _mixture_gradient(output: Layer, lane: int, y: Vector, share: Vector, floor: float) -> None:
    count = (output.size + 1) // 3
    # The largest exponents of the two softmaxes: the weights before and after seeing y.
    top_prior = top_posterior = splat(-3e38)
    for index in range(count):
        logit, z, std, slope = _component(output, index, lane, y, floor)
        top_prior = maximum(top_prior, logit)
        top_posterior = maximum(top_posterior, logit - 0.5 * z * z)

    priors = posteriors = variances = splat(0.0)
    for index in range(count):
        logit, z, std, slope = _component(output, index, lane, y, floor)
        prior = exp_negative(logit - top_prior)
        priors, variances = priors + prior, variances + prior * std * std
        posteriors = posteriors + exp_negative(logit - 0.5 * z * z - top_posterior) / std

    weight = share * sqrt(variances / priors)
    for index in range(count):
        logit, z, std, slope = _component(output, index, lane, y, floor)
        posterior = exp_negative(logit - 0.5 * z * z - top_posterior) / (std * posteriors)
        pull = weight * posterior / std
        store(output.values, 1 + index, lane, 0.0 - pull * z)
        store(output.values, 1 + count + index, lane, pull * (1.0 - z * z) * slope)
        if index:
            prior = exp_negative(logit - top_prior) / priors
            store(output.values, 2 * count + index, lane, weight * (prior - posterior))
