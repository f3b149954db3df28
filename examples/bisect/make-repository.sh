#!/usr/bin/env bash
# Makes ./repository: 16 commits to a matrix product, one of which swaps two loops and so misses the cache.
# Then: sweepctl bisect examples/bisect
set -euo pipefail
cd "$(dirname "$0")"
[[ ! -e repository ]] || { echo "$PWD/repository exists already." >&2 && exit 1; }
git init -q -b main repository
cd repository
commit() { git add -A && git -c user.name=Example -c user.email=example@example.invalid commit -q -m "$1"; }

cp ../product.cpp .
commit "Add the matrix product"
git tag v1
for number in {1..15}; do
  if ((number == 11)); then
    sed -i -e 's|for (.*// middle|for (int j = 0; j < kSize; ++j)|' -e 's|for (.*// inner|for (int k = 0; k < kSize; ++k)|' product.cpp
    commit "Order the loops as the textbook does"
  else
    sed -i "s/kVersion = [0-9]*/kVersion = $number/" product.cpp
    commit "Release 1.$number"
  fi
done
