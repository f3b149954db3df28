#include "envmgr/venv/requirement.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::string_view before(std::string_view text, std::string_view any_of) {
  return text.substr(0, text.find_first_of(any_of));
}

std::string_view file_name_in(std::string_view location) {
  location = before(location, "#?");
  return before(location.substr(location.rfind('/') + 1), "[");
}

std::string name_in_location(std::string_view location) {
  if (const std::size_t egg = location.find("egg="); egg != std::string_view::npos)
    return normalise_name(before(location.substr(egg + 4), "&["));
  return file_name_in(location).ends_with(".whl") ? normalise_name(before(file_name_in(location), "-")) : "";
}

bool looks_like_location(std::string_view text) {
  const std::string_view head = before(text, ";@[ ");
  return text.starts_with('.') || text.starts_with('$') || contains_any(head, {"/", ":"}) ||
         head.ends_with(".whl") || head.ends_with(".tar.gz") || head.ends_with(".zip");
}

/// A URL may hold ';' itself, so there a marker needs a space beside it.
std::string location_in(std::string_view text) {
  const std::size_t marker =
      contains(text, "://") ? std::min(text.find("; "), text.find(" ;")) : text.find(';');
  return std::string(trim(text.substr(0, marker)));
}

Requirement parse_option_line(std::string_view line) {
  Strings words = shell_split(line);
  for (const std::string_view joined : {"--editable=", "-e"}) {
    if (!words[0].starts_with(joined) || words[0] == joined) continue;
    words[0].erase(0, joined.size());
    words.insert(words.begin(), "-e");
  }
  if (words.size() < 2 || !is_one_of(words[0], {"-e", "--editable"})) return {.is_option = true};
  Strings options;
  std::transform(words.begin() + 2, words.end(), std::back_inserter(options), shell_quote);
  return {.is_editable = true,
          .name = name_in_location(words[1]),
          .location = words[1],
          .options = join(options, " ")};
}

}  // namespace

std::string normalise_name(std::string_view name) {
  std::string normal;
  for (const char c : lowercase(trim(name))) {
    const bool is_separator = c == '-' || c == '_' || c == '.';
    if (!is_separator || !normal.ends_with('-')) normal += is_separator ? '-' : c;
  }
  return normal;
}

Requirement parse_requirement(std::string_view line) {
  line = trim(line);
  if (line.starts_with('-')) return parse_option_line(line);
  const std::size_t options = std::min({line.find(" --"), line.find("\t--"), line.find(" -C"), line.size()});
  Requirement requirement{.options = join(split_words(line.substr(options)), " ")};
  line = trim(line.substr(0, options));
  if (looks_like_location(line)) {
    requirement.location = location_in(line);
    requirement.name = name_in_location(requirement.location);
    return requirement;
  }
  const std::string_view name = before(line, " \t[(<>=!~;@");
  requirement.name = normalise_name(name);
  std::string_view rest = trim(line.substr(name.size()));
  if (rest.starts_with('[')) rest = trim(rest.substr(std::min(rest.find(']'), rest.size() - 1) + 1));
  if (rest.starts_with('@')) {
    requirement.location = location_in(rest.substr(1));
  } else {
    for (const char c : before(rest, ";"))
      requirement.specifier.append(is_space(c) || c == '(' || c == ')' ? 0 : 1, c);
  }
  return requirement;
}

std::optional<std::string> exact_version(const Requirement& requirement) {
  for (const std::string& clause : split(requirement.specifier, ',')) {
    if (clause.starts_with("==") && !contains(clause, "*"))
      return clause.substr(clause.starts_with("===") ? 3 : 2);
  }
  return std::nullopt;
}

bool is_pinned(const Requirement& requirement) {
  const std::string& location = requirement.location;
  if (location.empty()) return exact_version(requirement).has_value();
  if (contains(before(location, ":"), "+")) {
    const std::string_view revision = before(location, "#").substr(before(location, "#").rfind('@') + 1);
    return revision.size() >= 40 && revision.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  }
  return !location.starts_with("http") || file_name_in(location).ends_with(".whl") ||
         contains(location, "#sha") || contains(requirement.options, "--hash");
}

std::optional<Path> path_of_url(std::string_view url) {
  if (!url.starts_with("file:")) return std::nullopt;
  url = before(url.substr(5), "#?");
  if (url.starts_with("//")) url.remove_prefix(std::min(url.find('/', 2), url.size()));
  return Path(url_decoded(url)).lexically_normal();
}

std::string url_of_path(const Path& path) { return "file://" + url_encoded(path.string(), "/"); }

std::string without_credentials(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return std::string(url);
  const std::size_t at = url.substr(0, url.find('/', scheme + 3)).rfind('@');
  return at == std::string_view::npos ? std::string(url)
                                      : std::string(url.substr(0, scheme + 3)).append(url.substr(at + 1));
}

bool is_local_location(const std::string& location) {
  return !contains(location, "://") || location.starts_with("file:");
}

std::string authority_of(const std::string& url) { return url.substr(0, url.find('/', url.find("://") + 3)); }

}  // namespace sweepd
