# The prices of used Fiat 500 cars.
defaults: [base/suite@_here_, _self_]
name: fiat500
suffix: .csv
rows: 1538
inputs: 7
target: price
url: https://raw.githubusercontent.com/thq-quan/machinleaning/80baf234aab7e9e6f6ed11ab5275608ac779dcbe/automobile_dot_it_used_fiat_500_in_Italy_dataset_filtered.csv
sha256: 1724ef1984057e6d1be670b49b423a1e154505f6b69e675e01406d68f54f69e5
credit: Kaggle user paolocons, from automobile.it
