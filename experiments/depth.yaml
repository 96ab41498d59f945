# Hidden layers, with the regularisation tuned afresh for each.
out: runs/depth
sweep:
  dataset: [boston, concrete, yacht]
  model.depth: [1, 2, 3]
