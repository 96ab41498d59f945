# @package _global_
# The default of the estimator: five networks alike, tuned. It has no settings for any one table.
protocol: errorbars
samples: 500
model:
  depth: 2
  width: 50
  noise: input
  members: 5
  input_limit: 4.0
  # A network that learns its noise can see when an input was dropped, and widen that pass alone.
  # Input dropout then scores a good likelihood while it ruins the mean and the standard deviation.
  input_dropout: 0.0
search:
  trials: 16
  samples: 64
  space:
    dropout: [1.0e-4, 0.4]
    input_dropout: null
  # For nearly exact data. Searching so low from the start would waste trials on ordinary tables.
  faint_dropout: 1.0e-6
