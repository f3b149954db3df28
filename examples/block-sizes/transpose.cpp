// Transposes a matrix in square blocks of BLOCK elements a side.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <vector>

namespace {

constexpr std::size_t kSide = 2048;

void transpose(const std::vector<int>& from, std::vector<int>& to) {
  for (std::size_t top = 0; top < kSide; top += BLOCK) {
    for (std::size_t left = 0; left < kSide; left += BLOCK) {
      for (std::size_t row = top; row < top + BLOCK; ++row) {
        for (std::size_t column = left; column < left + BLOCK; ++column)
          to[column * kSide + row] = from[row * kSide + column];
      }
    }
  }
}

}  // namespace

int main() {
  std::vector<int> from(kSide * kSide);
  std::vector<int> to(from.size());
  std::iota(from.begin(), from.end(), 0);
  for (int repeat = 0; repeat < 7; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    transpose(from, to);
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    std::printf("took %.3f ms\n", took.count());
  }
  if (to[5 * kSide + 3] != from[3 * kSide + 5]) std::puts("wrong answer");
}
