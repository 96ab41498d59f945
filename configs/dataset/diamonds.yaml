# The prices of diamonds.
defaults: [base/suite@_here_, _self_]
name: diamonds
suffix: .csv
rows: 53940
inputs: 9
target: price
drop: [rownames]
url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/ggplot2/diamonds.csv
sha256: 974c2ce1c1ce245508bd357ca11a7fba2b37813ecf0f1158808a9249ebff67a1
credit: Wickham, ggplot2
