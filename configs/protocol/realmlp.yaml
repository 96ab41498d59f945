# @package _global_
# A peer: pytabkit's RealMLP-TD with its defaults and its own categories. It needs the extra `peers`.
protocol: realmlp
method:
  _target_: mcd.baselines.realmlp.RealMLP
  epochs: 256 # its default; the epoch with the best RMSE on the held-out fifth is kept
  refit: true # train again on all the rows, up to that epoch; false, its default, halves the time
  options: {} # other arguments of RealMLP_TD_Regressor, as in method.options.n_ens=8
