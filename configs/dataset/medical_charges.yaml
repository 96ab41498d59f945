# Simulated medical costs, whose noise has two modes.
defaults: [base/suite@_here_, _self_]
name: medical_charges
suffix: .csv
rows: 1338
inputs: 6
target: charges
url: https://raw.githubusercontent.com/stedy/Machine-Learning-with-R-datasets/ff933238d9c30da179b7e3ad4b6ca938d67efc53/insurance.csv
sha256: 505c1cbc2e63d0363bac59501563df2530aadf4cdb9cfee226f4ef32f5468281
credit: Lantz, Machine Learning with R (2013), simulated from US census statistics
