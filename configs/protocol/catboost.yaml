# @package _global_
# A peer: CatBoost with its defaults and its own categories. It needs the extra `peers`.
protocol: catboost
method:
  _target_: mcd.baselines.boosting.CatBoost
  loss: RMSE # one noise level for all rows; RMSEWithUncertainty learns each row's
  iterations: 1000 # the most trees, which is CatBoost's default
  patience: 200 # stop after this many trees without a better loss on the held-out fifth
  refit: true # train again on all the rows, with the best number of trees
  options: {} # other arguments of CatBoostRegressor, as in method.options.depth=8
