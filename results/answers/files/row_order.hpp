#pragma once

#include "results/answers/files/stored_array.hpp"

namespace sweepd {

/// Whether its bytes are little-endian, and row by row.
bool is_in_row_order(const StoredArray& array);

/// Writes them so, from `start` on, in little memory.
void write_in_row_order(int from, const StoredArray& array, int to, Bytes start);

}  // namespace sweepd
