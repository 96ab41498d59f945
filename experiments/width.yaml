# Units in the hidden layer, with the regularisation tuned afresh for each.
out: runs/width
sweep:
  dataset: [boston, concrete, yacht]
  model.width: [16, 50, 128]
