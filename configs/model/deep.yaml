defaults:
  - shallow

depth: 2
