# Thirteen more real tables, with five splits each of at most 5,000 training and 2,500 test rows.
# For other methods, add a key such as protocol=catboost,ngboost,realmlp.
out: runs/suite
protocol: strong
sweep:
  dataset:
    [abalone, airfoil, ames, california, cps88wages, cpu_activity, diamonds, fiat500, forest_fires,
     house_8l, medical_charges, pumadyn32, white_wine]
