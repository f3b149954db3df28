#include "results/profiles/folded.hpp"

#include <algorithm>

#include <functional>
#include "base/error.hpp"
#include "base/text.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

std::optional<double> rate_in(const std::string& file_name) {
  for (const auto& part : split(lowercase(file_name), '.')) {
    const auto rate = part.ends_with("hz") ? parse_integer(part.substr(0, part.size() - 2)) : std::nullopt;
    if (rate.value_or(0) > 0) return static_cast<double>(rate.value_or(0));
  }
  return std::nullopt;
}

/// 0 for a blank line or a comment.
std::optional<double> weight_of(std::string_view line) {
  constexpr double kHeaviest = 1e18;
  if (line.empty() || line.starts_with('#')) return 0;
  const auto space = line.find_last_of(" \t");
  // py-spy writes a bare count for a sample without frames.
  const auto weight = parse_number(line.substr(space == std::string_view::npos ? 0 : space + 1));
  return weight >= 0 && weight < kHeaviest ? weight : std::nullopt;
}

/// Where the frames begin, after py-spy's roots. Those hold command lines, with any character. Nothing if the
/// last of them goes on in the next line.
std::optional<std::size_t> start_of_frames(std::string_view line) {
  const auto opens_root = [&](std::size_t at) {
    const auto end = line.find_first_not_of("0123456789", at + 8);
    return end != std::string_view::npos && end > at + 8 && line.substr(end).starts_with(":\"");
  };
  auto root = line.rfind("process ");
  while (root != std::string_view::npos && !opens_root(root))
    root = root == 0 ? std::string_view::npos : line.rfind("process ", root - 1);
  if (root == std::string_view::npos) return 0;
  const auto frames = line.rfind("\";");
  if (frames != std::string_view::npos && frames > root) return frames + 2;
  const auto count = line.rfind("\" ");
  if (count == std::string_view::npos || count < root || !parse_number(line.substr(count + 2)))
    return std::nullopt;
  return count + 1;
}

/// The length of the first stack, which is one line unless a command line in it has more.
std::size_t length_of_stack(std::string_view text) {
  constexpr std::size_t kLongestCommand = 256 * kKiB;
  constexpr int kMostLines = 1000;
  auto end = text.find_first_of("\r\n");
  for (int lines = 1; end < kLongestCommand && lines < kMostLines && text.starts_with("process "); ++lines) {
    const auto stack = trim(text.substr(0, end));
    if (start_of_frames(stack) && weight_of(stack)) break;
    end = text.find_first_of("\r\n", end + 1);
  }
  return end != std::string_view::npos && text.substr(end).starts_with("\r\n") ? end + 1 : end;
}

/// The function that a sample is charged to, and the one that called it.
Activity activity_in(Strings frames) {
  if (std::ranges::any_of(frames, is_python_frame)) {
    while (is_runtime_frame(frames.back())) frames.pop_back();
  }
  Activity activity{.kind = CauseKind::kFunction, .name = frames.empty() ? "unnamed code" : frames.back()};
  std::erase(frames, activity.name);
  const auto python = std::find_if(frames.rbegin(), frames.rend(), is_python_frame);
  if (!frames.empty()) activity.caller = python == frames.rend() ? frames.back() : *python;
  return activity;
}

class FoldedReader {
 public:
  void add(Strings frames, double weight, bool has_frames) {
    StackTree::Node node = 0;
    for (const auto& frame : frames) node = profile_.stacks.child(node, frame);
    has_frames_ |= has_frames;
    profile_.stacks.add(node, weight);
    profile_.host[activity_in(std::move(frames))].periods[0].wall += weight;
    total_ += weight;
    ++stacks_;
    lightest_ = std::min(lightest_.value_or(weight), weight);
  }

  [[nodiscard]] double total() const { return total_; }

  Profile finish(const std::optional<double>& rate) {
    constexpr double kLightestPeriod = 100'000;
    if (!lightest_) fail(Fault::kInput, "it holds no samples; profile for longer");
    const bool holds_periods = !rate && total_ / stacks_ >= kLightestPeriod;
    const double unit = holds_periods ? 1e-9 : 1 / rate.value_or(100);
    if (!rate) {
      profile_.notes.emplace_back(
          holds_periods
              ? "its weights are taken for nanoseconds; if they are cycles, only the shares are right"
              : "it states no rate, so 100 samples a second are assumed; a name like x.999hz.folded sets "
                "one");
    }
    if (!has_frames_)
      profile_.notes.emplace_back(
          "none of its lines has a caller or a place in the code, so it may be no profile at all");
    profile_.is_in_nanoseconds = holds_periods;
    profile_.format = ProfileFormat::kFolded;
    profile_.sample = holds_periods ? std::max(*lightest_, kLightestPeriod) * unit : unit;
    profile_.periods.assign(1, total_ * unit);
    profile_.stacks.scale(unit);
    for (auto& entry : profile_.host) {
      auto& spending = entry.second.periods[0];
      spending.summed = spending.wall *= unit;
    }
    return std::move(profile_);
  }

 private:
  Profile profile_;
  double total_ = 0;
  double stacks_ = 0;
  bool has_frames_ = false;
  std::optional<double> lightest_;
};

Strings frames_in(std::string_view stack) {
  Strings frames;
  for (const auto& frame : split(stack, ';')) {
    if (auto key = frame_key(frame); !key.empty()) frames.push_back(std::move(key));
  }
  return frames;
}

void read_stacks(ByteWindow& window,
                 const std::function<void(Strings frames, double weight, bool has_frames)>& take) {
  bool has_begun = false;
  for (int number = 1; !window.ahead().empty(); ++number) {
    const auto text = window.ahead();
    const auto end = length_of_stack(text);
    const auto line = trim(text.substr(0, end));
    window.skip(end == std::string_view::npos ? text.size() : end + 1);
    const auto weight = weight_of(line);
    if (!weight) {
      if (!has_begun) {
        fail(Fault::kInput,
             "it is no PyTorch trace, SQLite export of Nsight Systems or file of folded stacks");
      }
      if (end == std::string_view::npos) fail_as_cut_off();
      fail(Fault::kInput, "line {} does not end in a count, as a folded stack does", number);
    }
    const auto space = line.find_last_of(" \t");
    if (*weight == 0 || space == std::string_view::npos) continue;
    const auto start = std::min(start_of_frames(line).value_or(0), space);
    const auto stack = line.substr(start, space - start);
    take(frames_in(stack), *weight, contains_any(stack, {";", "("}));
    has_begun = true;
  }
}

}  // namespace

bool is_folded_line(std::string_view line) { return weight_of(trim(line)).has_value(); }

Profile read_folded(ByteWindow& window, const std::string& file_name) {
  FoldedReader reader;
  read_stacks(window, std::bind_front(&FoldedReader::add, &reader));
  return reader.finish(rate_in(file_name));
}

std::optional<Profile> read_folded_benchmark(const Path& file, const Focus& focus) {
  const StackSorter sorter(focus);
  std::map<std::string, FoldedReader> parts;
  ByteWindow window(file);
  read_stacks(window, [&](Strings frames, double weight, bool has_frames) {
    if (const auto part = sorter.part_of(frames)) parts[*part].add(std::move(frames), weight, has_frames);
  });
  if (parts.empty()) return std::nullopt;
  const auto chosen = std::ranges::max_element(parts, {}, [](const auto& part) {
    return std::pair(part.first == StackSorter::kTimed, part.second.total());
  });
  Profile profile = chosen->second.finish(rate_in(file.filename()));
  profile.figures.file = file;
  // No rate matters to shares.
  profile.notes.clear();
  return profile;
}

}  // namespace sweepd
