// The headers of npy and safetensors files.
#pragma once

#include <optional>

#include "results/answers/answer.hpp"

namespace sweepd {

/// An array, where its file has it.
struct StoredArray {
  std::string name;  ///< Empty in an npy.
  std::string type;
  ArrayShape shape;
  Bytes offset = 0;
  Bytes size = 0;
  bool is_column_major = false;
  std::size_t swapped_size = 0;  ///< Of one number, if it is big-endian.
  std::string remark;
  bool is_opaque = false;  ///< Its values cannot be read, and so it takes the rest of its file.
};

constexpr std::string_view kNpyMark = "\x93NUMPY";
constexpr const char* kPickleRemark = "it holds a pickle, which sweepd never loads";

/// The arrays that follow each other in it. This and the next throw an input error for a broken file.
std::vector<StoredArray> read_npy(int fd, Bytes size);
std::vector<StoredArray> read_safetensors(int fd, Bytes size);

/// What comes before the values of a row-major array, in an npy of its own.
std::string npy_header_for(const StoredArray& array);

/// Throws an input error if no file could hold that.
Bytes size_of_array(const ArrayShape& shape, Bytes item_size);

}  // namespace sweepd
