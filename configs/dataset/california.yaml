# Median house values of Californian districts, which are capped.
defaults: [base/suite@_here_, _self_]
name: california
suffix: .csv
rows: 20640
inputs: 9
target: median_house_value
url: https://raw.githubusercontent.com/ageron/data/2ea73147454d2ff8c8a933913be4606f05b352ca/housing/housing.csv
sha256: 2364609dc48bec7df3ba9dbb7041478e704ecddcee70ef1827ec3fc49d22c0cc
credit: Pace, Barry (1997), 1990 US census; Geron added ocean_proximity and blanked 207 cells
