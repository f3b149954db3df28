// NumPy's npy. Its header is a Python literal, which is parsed and never evaluated.

#include <algorithm>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/text.hpp"
#include "results/answers/arrays/element_type.hpp"
#include "results/answers/files/stored_array.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLongestNpyHeader = kMiB;
constexpr std::size_t kMostAxes = 64;

[[noreturn]] void refuse_npy_header() { fail(Fault::kInput, "its npy header cannot be read"); }

/// The parts between the commas of a dict or a tuple, and not those within them.
Strings items_of_literal(std::string_view text, char opening, char closing) {
  text = trim(text);
  if (text.size() < 2 || text.front() != opening || text.back() != closing) refuse_npy_header();
  Strings items(1);
  int depth = 0;
  char quote = 0;
  for (const char c : text.substr(1, text.size() - 2)) {
    if (quote != 0) {
      if (c == quote && !items.back().ends_with('\\')) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c == ',' && depth == 0) {
      items.emplace_back();
      continue;
    } else {
      depth += static_cast<int>(contains("([{", {&c, 1})) - static_cast<int>(contains(")]}", {&c, 1}));
    }
    items.back() += c;
  }
  if (trim(items.back()).empty()) items.pop_back();
  return items;
}

std::string without_quotes(std::string_view text) {
  text = trim(text);
  if (text.size() < 2 || text.front() != text.back() || !contains("'\"", text.substr(0, 1)))
    refuse_npy_header();
  return std::string(text.substr(1, text.size() - 2));
}

ArrayShape shape_in(const std::string& tuple) {
  ArrayShape shape;
  for (const std::string& item : items_of_literal(tuple, '(', ')')) {
    // Python 2 wrote "3L".
    const auto size = parse_integer(trim(replace_all(item, "L", "")));
    if (size.value_or(-1) < 0 || shape.size() == kMostAxes) refuse_npy_header();
    shape.push_back(static_cast<std::uint64_t>(*size));
  }
  return shape;
}

/// For a descr such as "<f4", "|S5" or "<M8[ns]". Returns the size of one item.
Bytes take_npy_type(std::string code, StoredArray& array) {
  const bool is_big_endian = code.starts_with('>');
  if (!code.empty() && contains("<>|=", code.substr(0, 1))) code.erase(0, 1);
  if (const ElementType* type = find_npy_type(code)) {
    array.type = type->name;
    if (is_big_endian) array.swapped_size = type->size;
    if (code == "V2") array.remark = "the file's type V2 is taken for bf16";
    return type->size * type->parts;
  }
  const auto length = code.empty() ? std::nullopt : parse_integer(code.substr(1, code.find('[') - 1));
  const bool is_time = code.starts_with("M8") || code.starts_with("m8");
  if (length.value_or(-1) < 0 || *length > INT32_MAX || !(is_time || contains("USV", code.substr(0, 1))))
    fail(Fault::kInput, "its type '{}' is none that sweepd knows", one_line(code, 30));
  const std::size_t unit = code.starts_with('U') ? 4 : 1;
  array.type = one_line(code, 30);
  if (is_big_endian) array.swapped_size = is_time ? 8 : unit;
  if (code == "V1") array.remark = "npy has lost its type, so its bytes are compared; safetensors keeps fp8";
  return static_cast<Bytes>(*length) * unit;
}

StoredArray parse_npy_header(std::string_view text) {
  StringMap fields;
  for (const std::string& item : items_of_literal(text, '{', '}')) {
    const std::size_t colon = item.find(':');
    if (colon == std::string::npos) refuse_npy_header();
    fields[without_quotes(item.substr(0, colon))] = trim(std::string_view(item).substr(colon + 1));
  }
  const std::string& descr = fields["descr"];
  if (descr.starts_with('[') || contains(descr, "O'"))
    return {.remark =
                contains(descr, "|O") ? kPickleRemark : "it holds records, whose fields sweepd does not read",
            .is_opaque = true};
  if (!is_one_of(fields["fortran_order"], {"True", "False"})) refuse_npy_header();
  StoredArray array{.shape = shape_in(fields["shape"]), .is_column_major = fields["fortran_order"] == "True"};
  array.size = size_of_array(array.shape, take_npy_type(without_quotes(descr), array));
  return array;
}

StoredArray read_npy_at(int fd, Bytes start, Bytes size) {
  const auto take = [&](Bytes count) {
    if (count > size - start) fail(Fault::kInput, "it is cut off within its header");
    std::string bytes(count, '\0');
    read_exactly(fd, start, bytes, "it");
    start += count;
    return bytes;
  };
  if (take(kNpyMark.size()) != kNpyMark) fail(Fault::kInput, "what follows its array is no array");
  const int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3)
    fail(Fault::kInput, "sweepd reads npy up to version 3, and not {}", version);
  const std::string digits = take(version == 1 ? 2 : 4);
  Bytes length = 0;
  for (const char digit : std::string(digits.rbegin(), digits.rend()))
    length = length << 8 | static_cast<unsigned char>(digit);
  if (length > kLongestNpyHeader) refuse_npy_header();
  StoredArray array = parse_npy_header(take(length));
  array.offset = start;
  if (array.is_opaque) array.size = size - start;
  if (array.size > size - start)
    fail(Fault::kInput, "it is cut off: its shape {} needs {} bytes, and it has {}", shown_shape(array.shape),
         array.size, size - start);
  return array;
}

}  // namespace

Bytes size_of_array(const ArrayShape& shape, Bytes item_size) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  Bytes size = item_size;
  for (const std::uint64_t length : shape) {
    if (__builtin_mul_overflow(size, length, &size) || shape.size() > kMostAxes)
      fail(Fault::kInput, "its shape {} is larger than any file", one_line(shown_shape(shape), 100));
  }
  return size;
}

std::vector<StoredArray> read_npy(int fd, Bytes size) {
  std::vector<StoredArray> arrays;
  for (Bytes start = 0; start < size && arrays.size() <= kMaxAnswers;) {
    const StoredArray& array = arrays.emplace_back(read_npy_at(fd, start, size));
    start = array.offset + array.size;
  }
  return arrays;
}

std::string npy_header_for(const StoredArray& array) {
  constexpr std::size_t kAlignment = 64;
  const ElementType* type = find_element_type(array.type);
  const bool has_code = type != nullptr && !type->in_npy.empty();
  const ArrayShape shape = type != nullptr ? array.shape : ArrayShape{array.size};
  std::string text =
      formatted("{{'descr': '<{}', 'fortran_order': False, 'shape': {}}}", has_code ? type->in_npy : "u1",
                replace_all(shown_shape(shape), ")", shape.size() == 1 ? ",)" : ")"));
  const std::string opening = std::string(kNpyMark) + '\1' + '\0';
  text.append(kAlignment - 1 - (opening.size() + 2 + text.size()) % kAlignment, ' ') += '\n';
  return opening + static_cast<char>(text.size() & 0xff) + static_cast<char>(text.size() >> 8) + text;
}

}  // namespace sweepd
