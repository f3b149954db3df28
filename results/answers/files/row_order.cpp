#include "results/answers/files/row_order.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace sweepd {
namespace {

std::uint64_t product_of(std::span<const std::uint64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies());
}

ArrayShape reversed_axes(const ArrayShape& shape) { return {shape.rbegin(), shape.rend()}; }

bool is_transposed(const StoredArray& array) {
  const auto is_long = [](std::uint64_t length) { return length > 1; };
  return array.is_column_major && array.size > 0 && std::ranges::count_if(array.shape, is_long) > 1;
}

void swap_bytes(std::string& bytes, std::size_t size) {
  for (std::size_t at = 0; size > 1 && at + size <= bytes.size(); at += size)
    std::reverse(bytes.data() + at, bytes.data() + at + size);
}

/// Counts `index` on, with the first axis fastest, from `axis` up. False once it has come round.
bool count_on(ArrayShape& index, const ArrayShape& steps, const ArrayShape& ends, std::size_t axis = 0) {
  for (; axis < index.size(); ++axis) {
    index[axis] += steps[axis];
    if (index[axis] < ends[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

/// A part of an array whose first axis is fastest.
struct ArrayBox {
  ArrayShape whole;
  ArrayShape corner;
  ArrayShape extent;

  [[nodiscard]] ArrayBox reversed() const {
    return {reversed_axes(whole), reversed_axes(corner), reversed_axes(extent)};
  }

  /// Gives the start and the length of each stretch of items that lie together in the whole.
  template <typename Visit>
  void for_each_stretch(const Visit& visit) const {
    std::size_t joined = 1;
    while (joined < whole.size() && extent[joined - 1] == whole[joined - 1]) ++joined;
    const std::uint64_t length = product_of(std::span(extent).first(joined));
    const ArrayShape ones(whole.size(), 1);
    ArrayShape index(whole.size());
    do {
      std::uint64_t start = 0;
      for (std::size_t axis = whole.size(); axis-- > 0;)
        start = start * whole[axis] + corner[axis] + index[axis];
      visit(start, length);
    } while (count_on(index, ones, extent, joined));
  }
};

/// Of a box whose stretches have about `length` items, both in the file and in its transpose.
ArrayShape extent_for(const ArrayShape& shape, std::uint64_t length) {
  ArrayShape extent(shape.size(), 1);
  for (const bool is_from_end : {false, true}) {
    std::uint64_t wanted = length;
    for (std::size_t step = 0; step < shape.size() && wanted > 1; ++step) {
      const std::size_t axis = is_from_end ? shape.size() - 1 - step : step;
      extent[axis] = std::max(extent[axis], std::min(shape[axis], wanted));
      wanted /= shape[axis];
    }
  }
  return extent;
}

std::string transposed(const std::string& bytes, const ArrayShape& extent, std::size_t item) {
  ArrayShape strides;
  for (std::size_t axis = extent.size(); axis-- > 0;)
    strides.push_back(item * product_of(std::span(extent).first(axis)));
  const ArrayShape ends = reversed_axes(extent);
  const ArrayShape ones(extent.size(), 1);
  std::string result(bytes.size(), '\0');
  char* target = result.data();
  ArrayShape index(extent.size());
  do {
    const char* source =
        bytes.data() + std::inner_product(index.begin(), index.end(), strides.begin(), Bytes{0});
    for (std::uint64_t at = 0; at < ends[0]; ++at, target += item)
      std::memcpy(target, source + at * strides[0], item);
  } while (count_on(index, ones, ends, 1));
  return result;
}

void write_transposed(int from, const StoredArray& array, int to, Bytes start) {
  const std::size_t item = array.size / product_of(array.shape);
  if (item > kMiB) fail(Fault::kInput, "its items are too large to put in order; save it in C order");
  const ArrayShape steps = extent_for(array.shape, std::clamp<std::uint64_t>(4 * kKiB / item, 1, 2048));
  ArrayBox box{array.shape, ArrayShape(steps.size()), steps};
  do {
    for (std::size_t axis = 0; axis < steps.size(); ++axis)
      box.extent[axis] = std::min(steps[axis], array.shape[axis] - box.corner[axis]);
    std::string bytes(product_of(box.extent) * item, '\0');
    std::size_t done = 0;
    box.for_each_stretch([&](std::uint64_t first, std::uint64_t length) {
      read_exactly(from, array.offset + first * item, std::span(bytes).subspan(done, length * item), "it");
      done += length * item;
    });
    swap_bytes(bytes, array.swapped_size);
    bytes = transposed(bytes, box.extent, item);
    done = 0;
    box.reversed().for_each_stretch([&](std::uint64_t first, std::uint64_t length) {
      write_at(to, start + first * item, std::string_view(bytes).substr(done, length * item), "a copy");
      done += length * item;
    });
  } while (count_on(box.corner, steps, array.shape));
}

}  // namespace

bool is_in_row_order(const StoredArray& array) { return array.swapped_size <= 1 && !is_transposed(array); }

void write_in_row_order(int from, const StoredArray& array, int to, Bytes start) {
  if (is_transposed(array)) return write_transposed(from, array, to, start);
  std::string piece;
  for (Bytes done = 0; done < array.size; done += piece.size()) {
    piece.resize(std::min(kMiB, array.size - done));
    read_exactly(from, array.offset + done, piece, "it");
    swap_bytes(piece, array.swapped_size);
    write_at(to, start + done, piece, "a copy");
  }
}

}  // namespace sweepd
