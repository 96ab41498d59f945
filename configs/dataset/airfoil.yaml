# An airfoil's noise in a wind tunnel.
defaults: [base/suite@_here_, _self_]
name: airfoil
suffix: .dat
rows: 1503
inputs: 5
target: TARGET
url: https://raw.githubusercontent.com/zielarz25/AirfoilSelf-NoiseRegression/c4b4b0185982e0b4c23f1837ee4e71e26148b5b0/airfoil_self_noise.dat
sha256: 2d7d83523e01c42969bed6fb21b18f08c1569f5f23352c741f615b05447b3560
credit: Brooks, Pope, Marcolini (NASA, 1989)
