// safetensors: a length, a header of JSON, and the tensors' bytes without a gap.

#include <algorithm>
#include <cstring>

#include "base/fd.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/answers/arrays/element_type.hpp"
#include "results/answers/files/stored_array.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLongestTensorHeader = 16 * kMiB;

ArrayShape sizes_in(const Json& list, const std::string& tensor) {
  const auto is_size = [](const Json& item) { return item.is_number_unsigned(); };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_size))
    fail(Fault::kInput, "its header does not describe '{}' as a tensor", one_line(tensor, 60));
  return list.get<ArrayShape>();
}

StoredArray tensor_in(const std::string& name, const Json& entry) {
  const ArrayShape ends = sizes_in(member(entry, "data_offsets"), name);
  StoredArray array{name, one_line(text_member(entry, "dtype"), 30), sizes_in(member(entry, "shape"), name)};
  const ElementType* type = find_safetensors_type(array.type);
  const Bytes needed = size_of_array(array.shape, type == nullptr ? 1 : type->size * type->parts);
  const bool is_misnamed = type == nullptr && find_element_type(array.type) != nullptr;
  if (ends.size() != 2 || ends[1] < ends[0] || is_misnamed ||
      (type != nullptr && ends[1] - ends[0] != needed))
    fail(Fault::kInput, "the offsets of '{}' do not fit its shape and type", one_line(name, 60));
  if (type != nullptr) array.type = type->name;
  array.offset = ends[0];
  array.size = ends[1] - ends[0];
  return array;
}

}  // namespace

std::vector<StoredArray> read_safetensors(int fd, Bytes size) {
  Bytes length = 0;
  std::string text(sizeof length + 1, '\0');
  if (size >= text.size()) read_exactly(fd, 0, text, "it");
  if (text.back() != '{') fail(Fault::kInput, "it is not a safetensors file");
  std::memcpy(&length, text.data(), sizeof length);
  if (length > size - sizeof length) fail(Fault::kInput, "it is cut off within its header");
  if (length > kLongestTensorHeader)
    fail(Fault::kInput, "its header passes the limit of {}", format_size(kLongestTensorHeader));
  text.resize(length);
  read_exactly(fd, sizeof length, text, "it");
  Json header;
  try {
    header = parse_json(text);
  } catch (const Error&) {
    fail(Fault::kInput, "its header is not JSON");
  }

  std::vector<StoredArray> arrays;
  for (const auto& item : header.items()) {
    if (item.key() != "__metadata__") arrays.push_back(tensor_in(item.key(), item.value()));
  }
  std::ranges::sort(arrays, {}, [](const StoredArray& one) { return std::pair(one.offset, one.size); });
  const Bytes start = sizeof length + length;
  Bytes end = 0;
  for (StoredArray& array : arrays) {
    if (array.offset != end) fail(Fault::kInput, "its tensors overlap, or leave a gap");
    end += array.size;
    array.offset += start;
  }
  if (end > size - start)
    fail(Fault::kInput, "it is cut off: its tensors need {} bytes, and it has {}", end, size - start);
  if (end < size - start) fail(Fault::kInput, "it has {} bytes after its tensors", size - start - end);
  return arrays;
}

}  // namespace sweepd
