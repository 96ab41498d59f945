# The paper's network.
depth: 1 # hidden layers
width: ${oc.select:dataset.paper.width,50}
activation: relu # tanh and silu are fused too; gelu, sigmoid and erf need the torch engine
noise: constant # or input: a second output gives each row its own noise
components: 1 # with noise=input, the Gaussians in each pass's output
moment_weight: 0.0 # with noise=input, adds a loss on the mixture's mean and variance
members: 1 # networks whose passes are pooled
input_limit: null # standardised inputs beyond this grow only logarithmically
decoupled_decay: 0.0 # AdamW's weight decay, which is no part of the prior below
input_lasso: 0.0 # a group lasso on each input's first-layer weights, to switch off useless inputs

# Parts of your own, each as {_target_: my_module.MyClass, ...}. So is an activation of your own.
encoding: null # in place of standardising and input_limit
module: null # a torch module, in place of depth, width and activation
likelihood: null # in place of noise, components and moment_weight

# A value here is held fixed, and null leaves it to the search.
dropout: null # the drop rate after each hidden layer
input_dropout: null # equals dropout when it is neither set nor searched
weight_decay: null # lambda
tau: null # the noise precision, in the target's own units
lengthscale: null # sets the weight decay from tau
