# What the suite's tables share. Each one's file gives its own values, and may use the keys of
# table.yaml that say how to read it.
defaults: [splits@_here_, _self_]
kind: suite
name: ???
suffix: ??? # its file is <name><suffix>
rows: ???
inputs: ??? # columns, before any is encoded
target: ???
url: ???
sha256: ??? # of the file
credit: ???

# Other sizes than these show in the dataset's name.
splits: 5
train_share: 0.8 # this share of the rows trains...
max_train_rows: 5000 # ...but at most this many
max_test_rows: 2500 # the rest are tested, but at most this many
