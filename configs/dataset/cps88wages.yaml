# Men's weekly wages in the United States.
defaults: [base/suite@_here_, _self_]
name: cps88wages
suffix: .csv
rows: 28155
inputs: 6
target: wage
drop: [rownames]
url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/AER/CPS1988.csv
sha256: ef5ee9cbf3674f9cf242549517cf7801bffc5e98c1006055c9fdefebaf386251
credit: US Census Bureau CPS 1988; Bierens, Ginther (2001)
