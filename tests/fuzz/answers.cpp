// Two launches' files, parted by three form feeds, under each name that picks a reader. A file that cannot be
// read is a broken answer and no exception, and nothing differs from itself.

#include "base/files.hpp"
#include "base/identity.hpp"
#include "results/answers/files/intake.hpp"
#include "results/answers/files/npz.hpp"
#include "results/answers/judge/judge.hpp"

namespace sweepd {
namespace {

std::vector<Answer> answers_in(const Path& root, const char* name, std::string_view content) {
  constexpr Bytes kMostUnpacked = 4 * kMiB;
  remove_tree(root / "launch");
  make_directories(root / "launch");
  write_file(root / "launch" / name, content);
  return take_in_answers({.folder = root / "launch",
                          .shelf = root / "shelf",
                          .unpack = [](const Path& zip, const Path& folder, Bytes /*limit*/) {
                            return unpack_npz(zip, folder, kMostUnpacked);
                          }});
}

void compare_sides(const Path& root, const char* name, std::string_view first, std::string_view second) {
  const std::vector<Answer> before = answers_in(root, name, first);
  const std::vector<Answer> after = answers_in(root, name, second);
  Shelf shelf({root / "shelf"});
  for (std::size_t at = 0; at < std::min({before.size(), after.size(), std::size_t{4}}); ++at) {
    const AnswerLaunches baseline(4, &before[at]);
    if (judge_answers({{{}, {}, baseline, {{"same", baseline}}}}, shelf).front().seems_different())
      std::abort();
    judge_answers({{{}, {}, baseline, {{"other", AnswerLaunches(4, &after[at])}}}}, shelf);
  }
}

}  // namespace
}  // namespace sweepd

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace sweepd;
  static const Path root = std::filesystem::temp_directory_path() / ("sweepd-fuzz-" + random_token());
  const std::string_view text(data, size);
  constexpr std::string_view kMark = "\f\f\f";
  const std::size_t split = std::min(text.find(kMark), size);
  for (const char* name : {"out", "out.json", "out.safetensors"})
    compare_sides(root, name, text.substr(0, split), text.substr(std::min(split + kMark.size(), size)));
  remove_tree(root);
  return 0;
}
