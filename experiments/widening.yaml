# What widening costs on random splits, with the caps of away.yaml.
out: runs/widening
protocol: pool
splits: [0]
dataset.max_train_rows: 1000
dataset.max_test_rows: 500
sweep:
  dataset:
    [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht, abalone, airfoil, ames,
     california, cps88wages, cpu_activity, diamonds, fiat500, forest_fires, house_8l,
     medical_charges, pumadyn32, white_wine]
variants:
  unwidened: {widening: 0.0}
  pool: {}
