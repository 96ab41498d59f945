# A wide network against its Gaussian process.
seed: 0
# The prior's covariance
max_units: 65536  # the widest layer; widths rise in fours from 4
repeats: 100  # layers drawn at each width
# The posterior
width: 1024  # hidden units
dropout: 0.1  # their drop rate
noise: 0.1  # standard deviation of the data's noise, known to both models
steps: 10000  # full-batch updates
learning_rate: 0.003
samples: 1000  # stochastic passes
