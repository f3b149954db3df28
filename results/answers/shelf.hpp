// Where the values of arrays and texts lie. An array's file is an npy whose last bytes are its values,
// little-endian and row by row.
#pragma once

#include <set>
#include <span>

#include "base/fd.hpp"
#include "results/answers/answer.hpp"

namespace sweepd {

/// "HASH.npy" or "HASH.txt".
std::string file_name_of(const Answer& answer);

class AnswerFiles : public Interface {
 public:
  [[nodiscard]] virtual bool has(const Answer& answer) = 0;
  /// Fills `into` with an array's bytes from `offset` on.
  virtual void read(const Answer& array, Bytes offset, std::span<char> into) = 0;
  [[nodiscard]] virtual std::string text_of(const Answer& text) = 0;
};

/// The files in some folders. With none, only hashes and scores can be compared.
class Shelf : public AnswerFiles {
 public:
  explicit Shelf(std::vector<Path> folders = {}) : folders_(std::move(folders)) {}

  bool has(const Answer& answer) override;
  void read(const Answer& array, Bytes offset, std::span<char> into) override;
  std::string text_of(const Answer& text) override;

  /// Gives the folder a link to each of those files that is still there.
  void link_into(const Path& folder, const std::set<std::string>& names) const;

 private:
  struct OpenArray {
    Fd file;
    Bytes start = 0;
  };

  /// Empty if it is gone.
  [[nodiscard]] Path find(const std::string& name) const;

  std::vector<Path> folders_;
  std::map<std::string, OpenArray> open_;
};

/// Removes all else that the folder holds, and the folder if nothing is left.
void clear_shelf(const Path& folder, const std::set<std::string>& kept);

}  // namespace sweepd
