// Prints the best of a few timings of a matrix product, as a sweepd record.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr int kVersion = 0;
constexpr int kSize = 256;

int main() {
  const std::vector<float> a(std::size_t{kSize} * kSize, 1);
  const std::vector<float> b(a.size(), 2);
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int pass = 0; pass < 5; ++pass) {
    std::vector<float> c(a.size());
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kSize; ++i)
      for (int k = 0; k < kSize; ++k)    // middle
        for (int j = 0; j < kSize; ++j)  // inner
          c[i * kSize + j] += a[i * kSize + k] * b[k * kSize + j];
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    if (std::count(c.begin(), c.end(), 2.0F * kSize) != std::ptrdiff_t{kSize} * kSize) return 1;
  }
  std::printf(R"({"benchmark": "product", "value": %g, "version": %d})", best.count(), kVersion);
}
