# What dropout adds to the pool. The control has none, and stops and weighs its own members.
out: runs/no-dropout
protocol: pool
splits: [0]
sweep:
  dataset:
    [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht,
     abalone, airfoil, ames, california, cps88wages, cpu_activity, diamonds, fiat500, forest_fires,
     house_8l, medical_charges, pumadyn32, white_wine]
variants:
  no-dropout: {model.dropout: 0.0, model.input_dropout: 0.0}
  pool: {}
