# The pool, on the nine sets with published splits.
out: runs/pool
protocol: pool
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
