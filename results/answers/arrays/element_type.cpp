#include "results/answers/arrays/element_type.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "results/answers/arrays/vectorised.hpp"

namespace sweepd {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Stored>
SWEEPD_VECTORISED void decode_plain(const char* bytes, std::span<double> numbers) {
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    Stored value;
    std::memcpy(&value, bytes + at * sizeof value, sizeof value);
    numbers[at] = static_cast<double>(value);
  }
}

/// What a small floating-point type does with its highest codes.
enum class Specials {
  kIeee,
  kOnlyNan,      ///< All ones is NaN, and there is no infinity.
  kNanAtMinus0,  ///< "FNUZ"
};

double small_float(unsigned code, int exponent_bits, int fraction_bits, Specials specials) {
  const unsigned sign = 1U << (exponent_bits + fraction_bits);
  const unsigned fraction = code & ((1U << fraction_bits) - 1);
  const int exponent = static_cast<int>((code & (sign - 1)) >> fraction_bits);
  const int bias = (1 << (exponent_bits - 1)) - (specials == Specials::kNanAtMinus0 ? 0 : 1);
  if (specials == Specials::kNanAtMinus0 && code == sign) return NAN;
  if (specials == Specials::kOnlyNan && (code & (sign - 1)) == sign - 1) return NAN;
  double size = std::ldexp(fraction + (exponent == 0 ? 0 : 1U << fraction_bits),
                           std::max(exponent, 1) - bias - fraction_bits);
  if (specials == Specials::kIeee && exponent == (1 << exponent_bits) - 1)
    size = fraction == 0 ? INFINITY : NAN;
  return (code & sign) == 0 ? size : -size;
}

template <typename Code, int kExponentBits, Specials kSpecials>
void decode_small(const char* bytes, std::span<double> numbers) {
  constexpr int kBits = 8 * sizeof(Code);
  static const std::vector<float> table = [] {
    std::vector<float> values;
    values.reserve(1U << kBits);
    for (unsigned code = 0; code < 1U << kBits; ++code)
      values.push_back(
          static_cast<float>(small_float(code, kExponentBits, kBits - 1 - kExponentBits, kSpecials)));
    return values;
  }();
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    Code code;
    std::memcpy(&code, bytes + at * sizeof code, sizeof code);
    numbers[at] = table[code];
  }
}

using std::uint16_t;
using std::uint8_t;

constexpr std::array<ElementType, 20> kElementTypes{{
    {"bool", "b1", "BOOL", 1, decode_plain<uint8_t>},
    {"int8", "i1", "I8", 1, decode_plain<std::int8_t>},
    {"int16", "i2", "I16", 2, decode_plain<std::int16_t>},
    {"int32", "i4", "I32", 4, decode_plain<std::int32_t>},
    {"int64", "i8", "I64", 8, decode_plain<std::int64_t>},
    {"uint8", "u1", "U8", 1, decode_plain<uint8_t>},
    {"uint16", "u2", "U16", 2, decode_plain<uint16_t>},
    {"uint32", "u4", "U32", 4, decode_plain<std::uint32_t>},
    {"uint64", "u8", "U64", 8, decode_plain<std::uint64_t>},
    {"fp8 e4m3", "", "F8_E4M3", 1, decode_small<uint8_t, 4, Specials::kOnlyNan>, &kE4m3Rounding},
    {"fp8 e4m3fnuz", "", "F8_E4M3FNUZ", 1, decode_small<uint8_t, 4, Specials::kNanAtMinus0>, &kE4m3Rounding},
    {"fp8 e5m2", "f1", "F8_E5M2", 1, decode_small<uint8_t, 5, Specials::kIeee>, &kE5m2Rounding},
    {"fp8 e5m2fnuz", "", "F8_E5M2FNUZ", 1, decode_small<uint8_t, 5, Specials::kNanAtMinus0>, &kE5m2Rounding},
    {"fp16", "f2", "F16", 2, decode_small<uint16_t, 5, Specials::kIeee>, &kFp16Rounding},
    {"bf16", "V2", "BF16", 2, decode_small<uint16_t, 8, Specials::kIeee>, &kBf16Rounding},
    {"fp32", "f4", "F32", 4, decode_plain<float>, &kFp32Rounding},
    {"fp64", "f8", "F64", 8, decode_plain<double>, &kFp64Rounding},
    {"long double", "f16", "", sizeof(long double), decode_plain<long double>, &kFp64Rounding},
    {"complex64", "c8", "C64", 4, decode_plain<float>, &kFp32Rounding, 2},
    {"complex128", "c16", "", 8, decode_plain<double>, &kFp64Rounding, 2},
}};

const ElementType* find_type_by(std::string_view ElementType::*field, std::string_view text) {
  const auto* found = std::ranges::find(kElementTypes, text, field);
  return text.empty() || found == kElementTypes.end() ? nullptr : found;
}

}  // namespace

const ElementType* find_element_type(std::string_view name) { return find_type_by(&ElementType::name, name); }
const ElementType* find_npy_type(std::string_view code) { return find_type_by(&ElementType::in_npy, code); }
const ElementType* find_safetensors_type(std::string_view code) {
  return find_type_by(&ElementType::in_safetensors, code);
}

}  // namespace sweepd
