#include "daemon/outputs/output_masking.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <unordered_set>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/secrets/json_keys.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/extract/text_marks.hpp"
#include "results/formats/result_file.hpp"
#include "runners/step.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLookedAtForText = 8 * kKiB;
constexpr Bytes kPieceOfFile = kMiB;

/// What a reader makes of a file, in brief. The sums do not depend on the order of its records.
struct Figures {
  std::string format;  ///< Empty for a file that is unknown, broken or not to be read.
  bool is_broken = false;
  std::size_t sum_of_values = 0;
  std::size_t sum_of_names = 0;
  std::size_t series = 0;

  [[nodiscard]] bool are_kept_in(const Figures& masked) const {
    return format == masked.format && (is_broken || !masked.is_broken) &&
           sum_of_values == masked.sum_of_values && series <= masked.series;
  }
};

Figures figures_of(const NamedText& file, const CollectRequest& request) try {
  const std::hash<std::string> hash;
  Figures figures;
  std::unordered_set<std::size_t> names;
  const auto add = [&](const Measurement& m) {
    figures.sum_of_values += hash(formatted("{} {} {} {}", m.value, m.unit, name_of(m.better), m.main));
    figures.sum_of_names += *names.insert(hash(m.key().text() + '\n' + m.settings)).first;
  };
  ResultFile parsed = read_result_text(file.name, file.text, {.rules = request.rules, .sink = add});
  parsed.readings.add_pass_rates();
  figures.series = names.size();
  if (!request.move_from.empty() || request.patterns.empty() || is_wanted_result(request.patterns, file.name))
    figures.format = parsed.format;
  return figures;
} catch (const Error&) {
  return {.is_broken = true};
}

NamedText masked_by(const Masker& masker, const NamedText& file) {
  return {masker.mask(file.name), masker.mask(file.text)};
}

/// A harness lists its own options, among them credentials that sweepd was never told of.
std::optional<std::string> without_credential_keys(const NamedText& file, const CollectRequest& request) {
  if (!trim(file.text).starts_with('{') && !trim(file.text).starts_with('[')) return std::nullopt;
  std::optional<std::string> text = mask_credential_keys(file.text, KeyMasking::kAll);
  if (!text) return std::nullopt;
  const Figures before = figures_of(file, request);
  if (before.format.empty()) return mask_credential_keys(file.text, KeyMasking::kSure);
  NamedText masked{file.name, std::move(*text)};
  const Figures after = figures_of(masked, request);
  if (!before.are_kept_in(after) || before.sum_of_names != after.sum_of_names) return std::nullopt;
  return std::move(masked.text);
}

Masker for_results(const Secrets& secrets) { return Masker(secrets, Masker::Use::kResults); }

/// By its first bytes. NULs may part its words, as they do in a copy of /proc/self/environ.
bool is_text(std::string_view start) {
  const auto is_odd = [](char c) {
    return is_control(c) && !is_space(c) && c != '\0' && c != '\x1b' && c != '\b' && c != '\a';
  };
  return std::ranges::count_if(start, is_odd) * 100 <= std::ssize(start) &&
         std::ranges::count(start, '\0') * 4 <= std::ssize(start);
}

/// False as soon as it turns out to be no text, as the hole of a sparse file is not.
bool read_masked(const Fd& file, const Path& name, Masker& stream,
                 const std::function<void(std::string_view)>& take) {
  lseek(file.get(), 0, SEEK_SET);
  for (std::string piece; !(piece = read_up_to(file.get(), kPieceOfFile, name)).empty();) {
    if (piece.size() == kPieceOfFile && piece.find_first_not_of('\0') == std::string::npos) return false;
    take(stream.feed(piece));
  }
  take(stream.finish());
  return true;
}

/// Also out of and into folders that the job has made read-only.
void move_file(const Path& from, const Path& to) {
  for (const Path& folder : {from.parent_path(), to.parent_path()}) {
    make_directories(folder);
    if (access(folder.c_str(), W_OK) != 0)
      std::filesystem::permissions(folder, std::filesystem::perms::owner_all,
                                   std::filesystem::perm_options::add);
  }
  std::filesystem::rename(from, to);
  sync_path(to.parent_path());
}

Secrets all_secrets_of(const CollectRequest& request) {
  Secrets secrets = request.secrets;
  if (const auto exported =
          request.temp.empty() ? std::nullopt : read_json_file(exported_secrets_file(request.temp)))
    secrets.add(exported->get<Secrets>());
  return secrets;
}

}  // namespace

// NOLINTBEGIN(clang-analyzer-optin.cplusplus.UninitializedObject): Masker's constructor is in another
// library.
OutputMasker::OutputMasker(const CollectRequest& request)
    : request_(request), secrets_(all_secrets_of(request)), masker_(secrets_, Masker::Use::kResults) {}
// NOLINTEND(clang-analyzer-optin.cplusplus.UninitializedObject)

bool OutputMasker::is_read_by_rule(const std::string& path) const {
  return !is_one_of(path, {kExtractedFile, kPrintedFile}) &&
         std::ranges::any_of(request_.extraction.rules,
                             [&](const ExtractRule& rule) { return matches_pattern(rule.file, path); });
}

bool OutputMasker::mask_results(NamedText& file) const {
  std::optional<std::string> without_keys = without_credential_keys(file, request_);
  if (without_keys) file.text = std::move(*without_keys);
  const bool has_secrets = masker_.finds_any(file.text);
  if (has_secrets || masker_.finds_any(file.name)) file = masked_with_same_figures(file);
  return without_keys || has_secrets;
}

NamedText OutputMasker::masked_with_same_figures(const NamedText& file) const {
  NamedText masked = masked_by(masker_, file);
  const Figures figures = figures_of(file, request_);
  const auto keeps_figures = [&](const NamedText& tried) {
    return figures.are_kept_in(figures_of(tried, request_));
  };
  if (keeps_figures(masked)) return masked;
  const bool are_shapes_harmless = keeps_figures(masked_by(for_results({}), file));
  const auto masked_for = [&](const Secrets& secrets) {
    Masker masker = for_results(secrets);
    if (!are_shapes_harmless) masker.ignore_shapes();
    return masked_by(masker, file);
  };
  Secrets harmless;
  for (const auto& [value, mask] : secrets_.masks()) {
    harmless.add(secrets_.only(value));
    if (!keeps_figures(masked_for(harmless))) harmless.remove(value);
  }
  return masked_for(harmless);
}

void OutputMasker::replace(const std::string& path, const std::function<void(const Fd&)>& fill) const {
  const Path file = request_.output / path;
  const Path draft = request_.output.string() + ".draft";
  remove_tree(draft);
  fill(open_file(draft, O_WRONLY | O_CREAT | O_EXCL, status_of(file).value().st_mode & 0777));
  sync_path(draft);
  move_file(draft, file);
}

std::string OutputMasker::mask_result_file(const std::string& path) const {
  const auto read_bytes = [&] { return read_file(request_.output / path, kMaxResultFileSize); };
  NamedText file{path, decode_text(read_bytes())};
  if (mask_results(file)) {
    // Where that comes to the same, it keeps its encoding and its line ends.
    const std::string in_place = masker_.mask(read_bytes());
    replace(path, [&](const Fd& draft) {
      write_all(draft.get(), decode_text(in_place) == file.text ? in_place : file.text, file.name);
    });
  }
  return file.name;
}

void OutputMasker::mask_text_file(const std::string& path, const Fd& file) const {
  Masker search = masker_;
  if (!read_masked(file, path, search, [](std::string_view /*clean*/) {}) || !search.has_masked()) return;
  replace(path, [&](const Fd& draft) {
    Masker stream = masker_;
    read_masked(file, path, stream, [&](std::string_view text) { write_all(draft.get(), text, path); });
  });
}

void OutputMasker::mask_link(const Path& link) const {
  const std::string target = std::filesystem::read_symlink(link);
  if (masker_.finds_any(target) && std::filesystem::remove(link))
    std::filesystem::create_symlink(masker_.mask(target), link);
}

void OutputMasker::mask_file(const std::string& path) const {
  const Path place = request_.output / path;
  const auto status = status_of(place);
  // What its owner may not read is neither published nor uploaded.
  const bool is_readable = status && S_ISREG(status->st_mode) && access(place.c_str(), R_OK) == 0;
  const Fd file = is_readable ? open_file(place, O_RDONLY) : Fd();
  const std::string start = file ? read_up_to(file.get(), kLookedAtForText, path) : "";
  const bool is_result =
      !request_.move_from.empty() || is_wanted_result(request_.patterns, path) || is_log_with_results(place);
  const bool is_wide = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
  std::string name = masker_.mask(path);
  if (file && (is_wide || is_result) && static_cast<Bytes>(status->st_size) <= kMaxResultFileSize) {
    name = mask_result_file(path);
  } else if (file && !std::filesystem::is_symlink(place) && is_text(start)) {
    mask_text_file(path, file);
  }
  if (std::filesystem::is_symlink(place)) mask_link(place);
  if (name != path) move_file(place, request_.output / name);
}

void OutputMasker::mask_files(bool those_of_rules) const {
  Strings files;
  Strings folders;
  walk_tree(request_.output, [&](const std::string& path, const struct stat& status) {
    if (S_ISDIR(status.st_mode)) {
      folders.push_back(path);
    } else {
      files.push_back(path);
    }
    return true;
  });
  for (const std::string& path : files) {
    if (is_read_by_rule(path) == those_of_rules) mask_file(path);
  }
  std::ranges::reverse(folders);  // The innermost first.
  for (const std::string& path : folders) {
    if (masker_.finds_any(path)) rmdir((request_.output / path).c_str());
  }
}

}  // namespace sweepd
