# The activations that the fused engine runs.
out: runs/activation
sweep:
  dataset: [boston, concrete, yacht]
  model.activation: [relu, tanh, silu]
