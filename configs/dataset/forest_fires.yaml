# The areas that forest fires burnt, of which 48% are zero.
defaults: [base/suite@_here_, _self_]
name: forest_fires
suffix: .csv
rows: 517
inputs: 12
target: area
url: https://raw.githubusercontent.com/JsnDg/ECE143-Project/2064e6cbeaaa746dbee8e6d00df9e2a231b60886/Data/forestfires.csv
sha256: 15c7768c28c7f896d558f048a4790eca64a3fcb7cb08e8b0b9d72eb8fa0281f1
credit: Cortez, Morais (2007)
