# @package _global_
# A baseline: Bayesian ridge regression.
protocol: linear
method:
  _target_: mcd.baselines.linear.BayesianLinear
