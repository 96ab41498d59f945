# The methods that MC dropout is compared with, on the nine sets with published splits.
out: runs/baselines
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
  protocol: [linear, ensemble, gp, bbb]
