// kernels SIZE: times a streaming kernel and a SIZE x SIZE matrix product, checks both, and prints
// sweepd's JSON lines.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int kTile = 16;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<float>& values) : count_(values.size()) {
    check(cudaMalloc(&data_, count_ * sizeof(float)));
    check(cudaMemcpy(data_, values.data(), count_ * sizeof(float), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  float* data() const { return data_; }
  std::vector<float> to_host() const {
    std::vector<float> values(count_);
    check(cudaMemcpy(values.data(), data_, count_ * sizeof(float), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  float* data_ = nullptr;
  std::size_t count_;
};

__global__ void add_vectors(const float* a, const float* b, float* sum, std::size_t count) {
  const std::size_t at = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (at < count) sum[at] = a[at] + b[at];
}

__global__ void multiply_matrices(const float* a, const float* b, float* product, int size) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < size; start += kTile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * size + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * size + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  product[row * size + column] = sum;
}

/// Small whole numbers, so that float arithmetic on them is exact and results can be compared with ==.
std::vector<float> small_numbers(std::size_t count, unsigned state) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>((state = state * 1664525 + 1013904223) >> 29) - 3;
  return values;
}

/// The median of 30 launches by CUDA events, after 5 to warm up.
template <typename Launch>
double seconds_for(const Launch& launch) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> milliseconds(35);
  for (float& taken : milliseconds) {
    check(cudaEventRecord(start));
    launch();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&taken, start, stop));
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  std::sort(milliseconds.begin() + 5, milliseconds.end());
  return milliseconds[20] / 1e3;
}

void report(const char* benchmark, const char* metric, double value, const char* unit) {
  std::printf(R"({"benchmark": "%s", "metric": "%s", "value": %.6g, "unit": "%s", "better": "higher"})"
              "\n",
              benchmark, metric, value, unit);
}

void measure_bandwidth(std::size_t count) {
  const std::vector<float> a = small_numbers(count, 1);
  const std::vector<float> b = small_numbers(count, 2);
  const DeviceArray on_a(a), on_b(b), on_sum(a);
  const auto blocks = static_cast<unsigned>((count + 255) / 256);
  const double seconds =
      seconds_for([&] { add_vectors<<<blocks, 256>>>(on_a.data(), on_b.data(), on_sum.data(), count); });
  const std::vector<float> sum = on_sum.to_host();
  for (std::size_t at = 0; at < count; ++at) {
    if (sum[at] != a[at] + b[at]) throw std::runtime_error("wrong sum at " + std::to_string(at));
  }
  report("vector_add", "bandwidth", 3.0 * count * sizeof(float) / seconds / 1e9, "GB/s");
}

void measure_product(int size) {
  const std::vector<float> a = small_numbers(std::size_t(size) * size, 3);
  const std::vector<float> b = small_numbers(a.size(), 4);
  const DeviceArray on_a(a), on_b(b), on_product(a);
  const dim3 blocks(size / kTile, size / kTile), threads(kTile, kTile);
  const double seconds = seconds_for(
      [&] { multiply_matrices<<<blocks, threads>>>(on_a.data(), on_b.data(), on_product.data(), size); });
  const std::vector<float> product = on_product.to_host();
  for (int row = 0; row < size; ++row) {
    const int column = (row * 7 + 3) % size;
    float expected = 0;
    for (int k = 0; k < size; ++k) expected += a[row * size + k] * b[k * size + column];
    if (product[row * size + column] != expected)
      throw std::runtime_error("wrong product in row " + std::to_string(row));
  }
  report("matrix_product", "throughput", 2.0 * size * size * size / seconds / 1e9, "GFLOP/s");
}

}  // namespace

int main(int argc, char** argv) try {
  const int size = argc == 2 ? std::atoi(argv[1]) : 0;
  if (size <= 0 || size > 8192 || size % kTile != 0)
    throw std::runtime_error("give a size up to 8192 that is a multiple of 16");
  check(cudaSetDevice(0));
  // Eight matrices' worth, to be well past the L2 cache.
  measure_bandwidth(std::size_t{8} * size * size);
  measure_product(size);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernels: %s\n", error.what());
  return 1;
}
