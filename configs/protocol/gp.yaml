# @package _global_
# A baseline: a Gaussian process with a Matérn 5/2 kernel and a length-scale for each input.
protocol: gp
method:
  _target_: mcd.baselines.gp.GaussianProcess
  exact_rows: 12000 # the posterior is exact up to this many training rows...
  inducing_rows: 3000 # ...and above that it is sparse, on this many
  kernel_rows: 1500 # the kernel is fitted to the exact evidence of at most this many rows...
  block_rows: 300 # ...or, for an exact posterior on more, of blocks of at most this many
