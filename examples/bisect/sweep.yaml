# Run ./make-repository.sh first.
env: {backend: none}
source:
  repo: repository
  build: g++ -O3 -o product product.cpp
jobs:
  - name: bench
    run: ./product > "$SWEEP_OUTPUT/product.json"
