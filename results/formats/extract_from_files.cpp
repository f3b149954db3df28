#include "results/formats/extract_from_files.hpp"

#include <fcntl.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "results/formats/formats.hpp"
#include "results/formats/lenient_json.hpp"
#include "results/formats/result_file.hpp"
#include "results/identity/settings.hpp"
#include "results/identity/stable_names.hpp"

namespace sweepd {
namespace {

class PointerSearch {
 public:
  PointerSearch(const ExtractRule& rule, const SettingChoices& choices, RuleMatches& matches)
      : rule_(rule), choices_(choices), matches_(matches), steps_(split(rule.path.substr(1), '/')) {
    for (std::string& step : steps_) step = replace_all(replace_all(step, "~1", "/"), "~0", "~");
  }

  void read(const std::string& text) {
    Json list = Json::array();
    const bool is_list = trim(text).starts_with('[');
    for_each_json_record(text, [&](const Json& record) {
      if (is_list) {
        list.push_back(record);
      } else {
        walk(record, 0, rule_.benchmark);
      }
    });
    if (is_list) walk(list, 0, rule_.benchmark);
  }

  std::string hint = "it is empty";

 private:
  void walk(const Json& value, std::size_t depth, const std::string& name) {
    if (depth >= steps_.size() && !value.is_structured()) {
      StringMap named = labels_;
      named["benchmark"] = name;
      return matches_.add(named, value);
    }
    // A list at the end of the path is one of repeats.
    const std::string step = depth < steps_.size() ? steps_[depth] : value.is_array() ? "*" : "";
    Strings keys;
    const StringMap outer = labels_;
    const bool has_elements = step == "*" && value.is_array();
    const int levels = has_elements ? levels_of_labels(value, depth) : 0;
    for (const auto& item : (value.is_structured() ? value : kNothingInside).items()) {
      if (keys.size() < 100) keys.push_back(matches_.quote(item.key(), 40));
      if (has_elements) {
        labels_ = outer;
        add_labels(item.value(), "", depth + 1, levels, labels_);
      }
      const bool is_naming = step == "*" && value.is_object();
      if (step == "*" || (depth < steps_.size() && step == item.key()))
        walk(item.value(), depth + 1, is_naming ? name_within(name, item.key()) : name);
    }
    labels_ = outer;
    note_keys(depth, keys);
  }

  static std::string name_within(const std::string& outer, const std::string& key) {
    return outer.empty() ? key : formatted("{}/{}", outer, key);
  }

  void note_keys(std::size_t depth, const Strings& keys) {
    if (depth < deepest_) return;
    deepest_ = depth;
    const Strings reached(steps_.begin(),
                          steps_.begin() + static_cast<std::ptrdiff_t>(std::min(depth, steps_.size())));
    hint = formatted("'/{}' holds {}", one_line(join(reached, "/")),
                     keys.empty() ? "no keys" : join_some(keys, 8));
  }

  /// They become settings, so that elements with different names or sizes are not taken for repeats. `depth`
  /// is that of the step which leads on from the element.
  void add_labels(const Json& element, const std::string& prefix, std::size_t depth, int levels,
                  StringMap& labels) const {
    constexpr std::size_t kMostLabels = 200;
    for (const auto& item : (element.is_object() ? element : kNothingInside).items()) {
      const Json& value = item.value();
      const std::string key = prefix + item.key();
      const bool is_on_path = prefix.empty() && depth < steps_.size() && is_one_of(steps_[depth], {key, "*"});
      if (levels > 1 && !is_on_path) add_labels(value, key + ".", depth, levels - 1, labels);
      if (item.key() == steps_.back() || is_one_of(key, {"value", "metric", "unit", "better"}) ||
          labels.size() >= kMostLabels)
        continue;
      if (value.is_string() || looks_chosen(item.key(), value) ||
          (value.is_primitive() && choices_.varies(key)))
        labels[key == "benchmark" ? "name" : key] =
            value.is_string() ? value.get<std::string>() : dump_json(value);
    }
  }

  /// How deep to look for them. A list named "runs" or the like says that its elements are repeats.
  [[nodiscard]] int levels_of_labels(const Json& list, std::size_t depth) const {
    constexpr int kDeepest = 3;
    const std::string name = depth == 0 || depth > steps_.size() ? "" : steps_[depth - 1];
    if (name.ends_with('s') && tells_repeats_apart(name.substr(0, name.size() - 1))) return 1;
    std::set<std::string> distinct;
    for (const Json& element : list) {
      StringMap labels;
      add_labels(element, "", depth + 1, 1, labels);
      Settings settings(choices_);
      for (const auto& [key, text] : labels) settings.add_unless_measured(key, text);
      if (!distinct.insert(settings.text()).second) return kDeepest;
    }
    return 1;
  }

  StringMap labels_;
  inline static const Json kNothingInside = Json::object();
  const ExtractRule& rule_;
  const SettingChoices& choices_;
  RuleMatches& matches_;
  Strings steps_;
  std::size_t deepest_ = 0;
};

}  // namespace

RecordSink record_reader(Readings& readings) {
  return [&readings](const Json& record) { kNativeFormat.read(record, {readings}); };
}

void scan_file(const Path& file, Extractor& extractor) {
  constexpr Bytes kMostDecoded = 4 * kMiB;
  const Fd input = open_regular_file(file, kMaxResultFileSize);
  LineSplitter stream([&](const Lines& lines) { extractor.take(lines); });
  // Only a small file is likely to have been through an editor.
  std::string piece = read_up_to(input.get(), kMostDecoded, file);
  if (piece.size() < kMostDecoded) piece = decode_text(std::move(piece));
  // It may still be growing.
  for (Bytes size = 0; !piece.empty() && size < kMaxResultFileSize;
       piece = read_up_to(input.get(), 64 * kKiB, file)) {
    stream.feed(piece);
    size += piece.size();
  }
  stream.finish();
}

std::string extract_from_files(const ExtractRule& rule, const Extraction& of, const Path& folder,
                               const std::vector<Path>& files, const RecordSink& sink,
                               const Masker& masker) try {
  if (files.empty()) return formatted("extract: no file in SWEEP_OUTPUT matches '{}'", one_line(rule.file));
  // Without its time, a file has the same name in every launch.
  std::map<std::string, int> seen;
  const auto name_of = [&](const Path& file) {
    const std::string name =
        files.size() > 1 ? blurred_file_name(file.lexically_relative(folder).string()) : "";
    return ++seen[name] > 1 ? formatted("{} #{}", name, seen[name]) : name;
  };
  if (rule.path.empty()) {
    Extractor extractor({of.job, {rule}, {}, of.settings}, sink, masker);
    for (const Path& file : files) {
      extractor.begin_file(name_of(file));
      scan_file(file, extractor);
    }
    return join(extractor.problems(), "");
  }
  RuleMatches matches(rule, of, sink, masker);
  PointerSearch search(rule, of.settings, matches);
  for (const Path& file : files) {
    matches.begin_file(name_of(file));
    search.read(read_text_file(file, kMaxResultFileSize));
  }
  return matches.problem(search.hint);
} catch (const Error& error) {
  return formatted("extract: {}: {}", one_line(rule.file), error.what());
}

}  // namespace sweepd
