# Concrete Dropout, on the first five splits of the nine sets: torch trains it, and is slow.
out: runs/concrete
protocol: concrete
splits: [0, 1, 2, 3, 4]
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
