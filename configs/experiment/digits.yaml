# Softmax against MC dropout on MNIST. The paper's length of training: steps=1000000
seed: 0
repeats: 3  # networks, each with its own split; the figure shows the first
test_images: 2000  # held out from the 5,000
width: 500  # units in LeNet's dense layer
dropout: 0.5  # drop rate after that layer
steps: 700  # updates, of 64 images each
learning_rate: 0.001
weight_decay: 2.5e-4
samples: 100  # stochastic passes
