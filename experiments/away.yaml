# Do error bars hold away from the data? Gap and edge splits of the nine sets and the suite.
# Report one kind at a time: mcd report runs/away --split gap --metric coverage_90 auroc
# For other methods, add protocol=catboost,ngboost; or protocol=paper, with dataset= the nine sets.
out: runs/away
dataset.splits: 2 # the first two inputs that can be cut
dataset.max_train_rows: 1000
dataset.max_test_rows: 500
dataset.control_share: 0.15 # ordinary held-out rows, for the AUROC
# Validation rows beside the test rows would tell a method where it is going to be asked.
dataset.validation: random
sweep:
  dataset:
    [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht, abalone, airfoil, ames,
     california, cps88wages, cpu_activity, diamonds, fiat500, forest_fires, house_8l,
     medical_charges, pumadyn32, white_wine]
  dataset.split: [gap, edge]
  protocol: [bayesopt, concrete, pool, gp, ensemble, bbb]
