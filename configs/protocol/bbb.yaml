# @package _global_
# A baseline: Bayes by Backprop, on the paper's network.
protocol: bbb
samples: 2000 # draws of the weights, each far dearer than a dropout mask
method:
  _target_: mcd.baselines.bbb.BayesByBackprop
  width: ${oc.select:dataset.paper.width,50}
  # Every pair of these is tried inside each split.
  prior_stds: [0.3, 1.0, 3.0] # of each weight, for standardised inputs and target
  kl_weights: [1.0, 0.1, 0.01] # 1 is the evidence lower bound, and less tempers the posterior
  train: ${train}
  samples: ${samples}
