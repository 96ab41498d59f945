# Extrapolation of Mauna Loa CO2. The paper's size: width=1024 layers=5 steps=1000000
seed: 0
repeats: 3  # networks for each activation; the figure shows the first
layers: 4  # hidden layers
width: 128  # units in each
dropout: 0.1  # drop rate after each hidden layer
steps: 3000  # full-batch updates
learning_rate: 0.003
weight_decay: 1.0e-6
samples: 1000  # stochastic passes
pool_steps: null  # of each member of the pool; null is the protocol's own
