# T, the stochastic passes for each test row, with Table 1's other settings.
out: runs/passes
protocol: paper
sweep:
  dataset: [boston, concrete, yacht]
  samples: [1, 10, 100, 1000, 10000]
