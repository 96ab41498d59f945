# House prices in Ames, Iowa.
defaults: [base/suite@_here_, _self_]
name: ames
suffix: .csv
rows: 2930
inputs: 79
target: price
drop: [rownames, Order, PID]
header: 1
# MS.SubClass is a code. The others are words, and naming them spares the reader its guessing.
category:
  [MS.SubClass, MS.Zoning, Street, Alley, Lot.Shape, Land.Contour, Utilities, Lot.Config,
   Land.Slope, Neighborhood, Condition.1, Condition.2, Bldg.Type, House.Style, Roof.Style,
   Roof.Matl, Exterior.1st, Exterior.2nd, Mas.Vnr.Type, Exter.Qual, Exter.Cond, Foundation,
   Bsmt.Qual, Bsmt.Cond, Bsmt.Exposure, BsmtFin.Type.1, BsmtFin.Type.2, Heating, Heating.QC,
   Central.Air, Electrical, Kitchen.Qual, Functional, Fireplace.Qu, Garage.Type, Garage.Finish,
   Garage.Qual, Garage.Cond, Paved.Drive, Pool.QC, Fence, Misc.Feature, Sale.Type, Sale.Condition]
url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/openintro/ames.csv
sha256: c1cb43a02ef44910669a56fb2823f48f3520ab4bea122cca10e581fe73182dd8
credit: De Cock (2011)
