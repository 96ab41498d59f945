# Thompson sampling against epsilon-greedy. The paper's size: learn_every=1
seed: 0
repeats: 5  # agents for each strategy, each with its own world and initial weights
steps: 250000  # the paper's epsilon reaches its floor at step 200,000
random_steps: 5000  # before Thompson sampling begins, and before the quick epsilon falls
quick_decay_steps: 2000  # how long the quick epsilon takes to fall from 1 to 0.05
learn_every: 10  # steps between gradient updates
width: 50  # units in each of the two hidden layers
dropout: 0.1  # drop rate of the Thompson agents; the others use none
learning_rate: 0.001
