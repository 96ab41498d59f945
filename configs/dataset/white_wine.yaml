# The grades of white wines.
defaults: [base/suite@_here_, _self_]
name: white_wine
suffix: .csv
rows: 4898
inputs: 11
target: 12
header: 0
url: https://raw.githubusercontent.com/jbrownlee/Datasets/d20fcb6402ae34e653d4513b00f39257bb37ed7f/winequality-white.csv
sha256: 659d419fff887f225bf977d20520bb64a64cae203e460087f809721d4430ba27
credit: Cortez, Cerdeira, Almeida, Matos, Reis (2009)
