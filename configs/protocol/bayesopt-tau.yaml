# @package _global_
# As in the paper, tau is a searched dimension, and a length-scale ties lambda to it.
protocol: bayesopt-tau
search:
  lengthscale: 1.0
  space:
    weight_decay: null
    tau: [0.5, 5000.0]
