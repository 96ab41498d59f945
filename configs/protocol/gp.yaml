# @package _global_
# A baseline: the pool's Gaussian process alone.
protocol: gp
method:
  _target_: mcd.baselines.gp.GaussianProcess
  keep_rows: ${oc.select:table_model.keep_rows,true} # false in `mcd fit`, without --keep-rows
  exact_rows: 2000 # if it keeps its rows, the posterior is exact up to this many...
  neighbours: 128 # ...and above that each row is predicted from this many near ones
  inducing_rows: 1000 # if it keeps none, it has at most this many inducing points
  kernel_rows: 400 # the kernel is fitted to this many random rows at a time...
  steps: 80 # ...in this many steps,
  block_rows: 300 # or, if neighbours predict, to this many near rows at a time...
  block_steps: 400 # ...in this many
search:
  refit_noise: true # a kernel that was learnt from few rows of many inputs is too sure of itself
