#include "daemon/import/published_folder.hpp"

#include "base/text.hpp"

namespace sweepd {
namespace {

/// "3", or "3-block2".
std::optional<int> round_named(const std::string& name) {
  constexpr std::int64_t kMostRounds = 1'000'000;
  const auto round = parse_integer(name.substr(0, name.find("-block")));
  return round > 0 && round < kMostRounds ? std::optional(static_cast<int>(round.value_or(0))) : std::nullopt;
}

/// From "n=1,mode=fast". The types of its values are guessed.
Cell cell_named(const std::string& name) {
  Cell cell;
  for (const std::string& part : split(url_decoded(name), ',')) {
    const std::size_t equals = part.find('=');
    if (equals == std::string::npos && !cell.values.empty()) {
      cell.values.back().text += "," + part;
    } else {
      cell.values.push_back({part.substr(0, equals), part.substr(equals + 1)});
    }
  }
  for (MatrixValue& value : cell.values) {
    const bool is_typed =
        Json::accept(value.text) && parse_json(value.text).is_primitive() && !value.text.starts_with('"');
    value.json = is_typed ? value.text : dump_json(value.text);
  }
  return cell;
}

/// From CONFIG/JOB/ROUND/FILE or CONFIG/JOB/CELL/ROUND/FILE.
std::optional<PublishedLaunch> launch_in_tree(const std::string& name) {
  const Strings parts = split(name, '/');
  const std::size_t at = parts.size() > 2 && contains(parts[2], "=") ? 3 : 2;
  const std::optional<int> round = parts.size() > at + 1 ? round_named(parts[at]) : std::nullopt;
  if (!round) return std::nullopt;
  const Strings start(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(at) + 1);
  return PublishedLaunch{join(start, "/") + "/", url_decoded(parts[0]), url_decoded(parts[1]),
                         at == 3 ? cell_named(parts[2]) : Cell(), *round};
}

/// Of each name such as CONFIG_JOB_ROUND_FILE, what comes before the round.
std::set<std::string> owners_of_flat_files(const Strings& names) {
  std::set<std::string> owners;
  for (const std::string& name : names) {
    const Strings parts = split(name, '_');
    for (std::size_t at = 2; at + 1 < parts.size() && !contains(name, "/"); ++at) {
      if (!round_named(parts[at])) continue;
      owners.insert(join({parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(at)}, "_"));
      break;
    }
  }
  return owners;
}

}  // namespace

bool opens_as_report(std::string_view start) { return contains(start, "<title>sweepd</title>"); }

PublishedFolder::PublishedFolder(const Strings& names, const std::string& mark) {
  const Strings lines = split(mark, '\n');
  if (lines.size() > 1) {
    layout_ = parse_json(lines[1]).get<PublishedLayout>();
    for (std::size_t at = 0; at < layout_.launches.size(); ++at)
      by_start_.emplace(layout_.launches[at].start, at);
  } else {
    // An earlier release wrote no layout, and an archive of CI leaves hidden files out.
    for (const std::string& name : names) {
      const std::optional<PublishedLaunch> launch = launch_in_tree(name);
      if (launch && by_start_.emplace(launch->start, layout_.launches.size()).second)
        layout_.launches.push_back(*launch);
    }
  }
  is_ambiguous_ = !is_published() && owners_of_flat_files(names).size() > 1;
}

std::optional<std::pair<PublishedLaunch, std::string>> PublishedFolder::launch_of(
    const std::string& name) const {
  for (std::size_t end = name.find_last_of("/_"); end != std::string::npos && end > 0;
       end = name.find_last_of("/_", end - 1)) {
    if (const auto found = by_start_.find(name.substr(0, end + 1)); found != by_start_.end())
      return std::pair(layout_.launches[found->second], name.substr(end + 1));
  }
  return std::nullopt;
}

}  // namespace sweepd
