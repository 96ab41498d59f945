# @package _global_
# Concrete Dropout (Gal, Hron and Kendall 2017). Drop rates are learnt, so nothing is searched.
protocol: concrete
samples: 2000
model:
  depth: 2
  module:
    _target_: mcd.parts.concrete.ConcreteNetwork
    depth: ${model.depth}
    width: ${model.width}
    activation: ${model.activation}
    prior_lengthscale: 1.0 # one over the prior's standard deviation of a weight
    temperature: 0.1 # of the relaxed masks; lower is nearer to true dropout
  likelihood:
    _target_: mcd.parts.concrete.ProfiledNoise
  dropout: 0.1 # where every layer's rate starts
  input_dropout: 0.0 # the module learns its own
  weight_decay: 0.0 # the module's KL term holds the prior
train:
  base_steps: 2000
search:
  folds: 1
