# Table 1's own settings, and our search, on the nine sets with published splits.
out: runs/reproduce
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
  protocol: [paper, bayesopt]
