# @package _global_
# A peer: NGBoost with its default Gaussian, trees and learning rate. It needs the extra `peers`.
protocol: ngboost
method:
  _target_: mcd.baselines.boosting.NGBoost
  iterations: 2000 # the most boosting rounds, as in its authors' benchmark script
  patience: 100 # stop after this many rounds without a better likelihood on the held-out fifth
  refit: true # train again on all the rows, with the best number of rounds
  options: {} # other arguments of NGBRegressor, as in method.options.learning_rate=0.03
