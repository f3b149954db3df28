#pragma once

#include <span>

#include "base/types.hpp"

namespace sweepd {

/// How far rounding may move the values of a type. The limits are in epsilons.
struct Rounding {
  const char* name = "";
  double epsilon = 0;
  double rms_limit = 0;
  double worst_limit = 0;
  double smallest_normal = 0;
  bool is_measured = true;  ///< If not, the limits only say what cannot be rounding.
};

constexpr Rounding kFp64Rounding{"fp64", 0x1p-52, 0x1p20, 0x1p23, 0x1p-1022};
constexpr Rounding kFp32Rounding{"fp32", 0x1p-23, 256, 2048, 0x1p-126};
constexpr Rounding kTf32Rounding{"tf32", 0x1p-10, 4, 32, 0x1p-126};
constexpr Rounding kFp16Rounding{"fp16", 0x1p-10, 4, 32, 0x1p-14};
constexpr Rounding kBf16Rounding{"bf16", 0x1p-7, 4, 32, 0x1p-126};
constexpr Rounding kE4m3Rounding{"fp8", 0x1p-3, 1, 4, 0x1p-6, false};
constexpr Rounding kE5m2Rounding{"fp8", 0x1p-2, 1, 3, 0x1p-14, false};

struct ElementType {
  std::string_view name;
  std::string_view in_npy;          ///< Without the byte order. NumPy has no name for some.
  std::string_view in_safetensors;  ///< Empty if it has none.
  std::size_t size = 1;             ///< Of one number.
  void (*decode)(const char* bytes, std::span<double> numbers) = nullptr;
  const Rounding* rounding = nullptr;  ///< Null for a type whose values must be equal.
  std::size_t parts = 1;               ///< A complex value is two numbers.
};

/// These give null for a type that sweepd can only compare as bytes.
const ElementType* find_element_type(std::string_view name);
const ElementType* find_npy_type(std::string_view code);
const ElementType* find_safetensors_type(std::string_view code);

}  // namespace sweepd
