format: jb-book
root: book/intro
parts:
  # A part of executable chapters has `numbered: 1`, and entries such as `file: notebooks/mnist`.
  - caption: Using the book
    chapters:
      - file: book/running
      - file: book/sweeps
      - file: book/writing
  - caption: Reference
    chapters:
      - file: book/report  # generated from the chapters' claims
      - file: book/api
      - file: book/bibliography
