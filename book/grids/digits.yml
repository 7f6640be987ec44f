# rmtlib sweep mnist book/grids/digits.yml
digits: [[1, 7], [3, 8], [4, 9]]
n: [128, 256]
