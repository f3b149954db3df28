#include "results/answers/shelf.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace sweepd {

std::string file_name_of(const Answer& answer) {
  return answer.hash + (answer.kind == AnswerKind::kArray ? ".npy" : ".txt");
}

Path Shelf::find(const std::string& name) const {
  for (const Path& folder : folders_) {
    if (is_present(folder / name)) return folder / name;
  }
  return {};
}

bool Shelf::has(const Answer& answer) {
  const auto status = status_of(find(file_name_of(answer)));
  return status && S_ISREG(status->st_mode) && static_cast<Bytes>(status->st_size) >= answer.size;
}

void Shelf::read(const Answer& array, Bytes offset, std::span<char> into) {
  constexpr std::size_t kMostOpen = 128;
  if (!open_.contains(array.hash)) {
    if (open_.size() == kMostOpen) open_.clear();
    const Path path = find(file_name_of(array));
    open_[array.hash] = {open_regular_file(path, 2 * kMaxAnswersSize),
                         std::filesystem::file_size(path) - array.size};
  }
  const OpenArray& open = open_.at(array.hash);
  read_exactly(open.file.get(), open.start + offset, into, array.name);
}

std::string Shelf::text_of(const Answer& text) { return read_file(find(file_name_of(text))); }

void Shelf::link_into(const Path& folder, const std::set<std::string>& names) const {
  for (const std::string& name : names) {
    const Path source = find(name);
    if (source.empty() || is_present(folder / name)) continue;
    make_directories(folder, 0700);
    link_or_copy(source, folder / name);
  }
  if (is_folder(folder)) sync_tree(folder);
}

void clear_shelf(const Path& folder, const std::set<std::string>& kept) {
  for (const std::string& name : list_folder(folder)) {
    if (!kept.contains(name)) remove_tree(folder / name);
  }
  rmdir(folder.c_str());
}

}  // namespace sweepd
