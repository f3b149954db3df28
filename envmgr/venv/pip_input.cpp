#include "envmgr/venv/pip_input.hpp"

#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/cache/fingerprint.hpp"
#include "envmgr/git/git.hpp"

namespace sweepd {
namespace {

std::vector<PipInput::Line> revealed_lines(Workshop& workshop, const std::vector<RequirementLine>& lines) {
  std::vector<PipInput::Line> revealed;
  for (const RequirementLine& line : lines) {
    const std::string text = workshop.reveal(line.text);
    revealed.push_back({text, line.origin, parse_requirement(text)});
  }
  return revealed;
}

bool is_local(const Requirement& requirement) {
  return !requirement.location.empty() && is_local_location(requirement.location);
}

/// A line that brings in requirements which sweepd cannot see.
bool adds_unseen_requirements(const PipSettings& settings) {
  const auto choices = settings.choices();
  return choices.contains("requirement") || choices.contains("argument") || choices.contains("e") ||
         choices.contains("editable");
}

}  // namespace

Strings texts_of(const std::vector<PipInput::Line>& lines, PipLines wanted) {
  Strings texts;
  for (const PipInput::Line& line : lines) {
    if (wanted == PipLines::kAll || line.parsed.is_option == (wanted == PipLines::kOptions))
      texts.push_back(line.text);
  }
  return texts;
}

PipInput::PipInput(Workshop& shop, const std::vector<RequirementLine>& more)
    : workshop(shop),
      directory(shop.request.config.pip_directory),
      requirements(revealed_lines(shop, shop.request.config.requirements)),
      constraints(revealed_lines(shop, shop.request.config.constraints)),
      settings(PipSettings::of_user(tool_variables(shop.request))) {
  append(requirements, revealed_lines(shop, more));
  const Path& sweep = shop.request.recipe.sweep_dir;
  for (const std::string& argument : shop.request.recipe.env.pip_args) {
    // They start at the sweep even where pip runs beside a conda file.
    const std::size_t start = argument.starts_with("--") ? argument.find('=') + 1 : 0;
    const std::string value = argument.substr(start);
    const bool is_path = directory != sweep && !value.empty() && is_present(sweep / value);
    arguments.push_back(is_path ? argument.substr(0, start) + resolve_path(sweep, value).string()
                                : shop.reveal(argument));
  }
  settings.add_arguments(arguments);
  for (const auto* lines : {&constraints, &requirements}) {
    for (const std::string& line : texts_of(*lines, PipLines::kOptions)) settings.add_file_line(line);
  }
}

bool PipInput::is_empty() const {
  return texts_of(requirements, PipLines::kPackages).empty() && !adds_unseen_requirements(settings);
}

bool PipInput::is_all_pinned() const {
  const auto is_constrained = [&](const std::string& name) {
    return std::any_of(constraints.begin(), constraints.end(),
                       [&](const Line& line) { return line.parsed.name == name && is_pinned(line.parsed); });
  };
  return !adds_unseen_requirements(settings) &&
         std::all_of(requirements.begin(), requirements.end(), [&](const Line& line) {
           return line.parsed.is_option || is_pinned(line.parsed) ||
                  (line.parsed.location.empty() && is_constrained(line.parsed.name));
         });
}

bool PipInput::lists(const std::string& name) const {
  return std::any_of(requirements.begin(), requirements.end(), [&](const Line& line) {
    return line.parsed.name == name && !(line.parsed.specifier.empty() && line.parsed.location.empty());
  });
}

bool PipInput::has_local_paths() const {
  return std::any_of(requirements.begin(), requirements.end(),
                     [](const Line& line) { return is_local(line.parsed); });
}

bool PipInput::needs_hashes() const {
  return settings.is_on("require-hashes") ||
         std::any_of(requirements.begin(), requirements.end(),
                     [](const Line& line) { return contains(line.parsed.options, "--hash"); });
}

Json PipInput::question() const {
  auto choices = settings.choices();
  StringMap named_files;
  for (const char* option : {"constraint", "requirement"}) {
    for (const std::string& file : choices[option])
      named_files[file] = fingerprint(workshop.cache, directory / file);
  }
  // A new password for the same index asks the same question.
  return without_passwords(
      dump_json({texts_of(requirements, PipLines::kAll), texts_of(constraints, PipLines::kAll), choices,
                 named_files, settings.source_lines(directory), has_local_paths() ? directory : Path()}));
}

Path PipInput::write(const std::string& name, const Strings& lines) {
  Path file = workshop.scratch() / name;
  // The mark tells pip the encoding, whatever the locale.
  const std::string text = join(lines, "\n") + "\n";
  const bool is_ascii = std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; });
  write_file(file, is_ascii ? text : "\xEF\xBB\xBF" + text, 0600);
  written_.insert(file);
  return file;
}

void PipInput::complete_for_pip(Command& command) {
  Strings words = arguments;
  PipSettings given = PipSettings::of_user(command.variables);
  given.add_arguments(words);
  for (const auto& [option, value] : given.take_addresses_with_secrets(words)) {
    const std::string name = "PIP_" + variable_suffix(option);
    if (option != "proxy") {
      command.variables[name] = logins_.take_from_all(value);
      continue;
    }
    // pip would hand its own option on as an argument.
    for (const std::string& unset : {name, std::string("no_proxy"), std::string("NO_PROXY")})
      command.variables.erase(unset);
    overlay(command.variables, {{"http_proxy", value}, {"https_proxy", value}});
  }
  for (const std::string& word : words) command.argv.push_back(logins_.take_from_all(word));
  for (const Path& file : written_) write_file(file, logins_.take_from_all(read_file(file)));
  logins_.supply(command.variables, workshop.scratch() / "netrc");
}

void PipInput::complete_for_uv(Command& command) {
  for (const Path& file : written_) write_file(file, logins_.take_from_repositories(read_file(file)));
  logins_.supply(command.variables, workshop.scratch() / "netrc");
}

std::string PipInput::with_origins(std::string message) const {
  for (const auto& [name, lines] :
       {std::pair{"requirements.txt", &requirements}, {"constraints.txt", &constraints}}) {
    const std::string file = workshop.scratch() / name;
    for (std::size_t index = 0; index < lines->size() && contains(message, file); ++index) {
      const std::string& origin = (*lines)[index].origin;
      message = replace_all(message, formatted("line {} of {}", index + 1, file), origin);
      message = replace_all(message, formatted("{} (line {})", file, index + 1), origin);
    }
    message = replace_all(message, file, workshop.request.config.file);
  }
  return message;
}

Fd PipInput::lock_local_builds() const {
  return has_local_paths() ? workshop.cache.lock("local-builds", LockMode::kExclusive) : Fd();
}

const PipInput::Line* PipInput::line_for(const ChosenPackage& chosen) const {
  const Line* found = nullptr;
  for (const Line& line : requirements) {
    const std::string& location = line.parsed.location;
    const std::string url =
        location.starts_with("file:") || !is_local(line.parsed)
            ? without_credentials(location.substr(0, location.find('#')))
            : url_of_path(resolve_path(directory, location.substr(0, location.find('['))));
    const bool same_name = line.parsed.name == normalise_name(chosen.name);
    if (!same_name && !chosen.files.contains(url)) continue;
    // Lines with different markers may name one package at different versions.
    if (found == nullptr || exact_version(line.parsed) == chosen.version) found = &line;
  }
  return found;
}

/// Installers report a URL without its credentials, which the install will need again.
std::string PipInput::location_for(const ChosenPackage& chosen) const {
  std::string url = without_credentials(chosen.files.begin()->first);
  for (const Line& line : requirements) {
    const std::string& location = line.parsed.location;
    if (contains(location, "://") && authority_of(without_credentials(location)) == authority_of(url)) {
      url = authority_of(location) + url.substr(authority_of(url).size());
      break;
    }
  }
  if (!chosen.commit.empty()) url += "@" + chosen.commit;
  return chosen.subdirectory.empty() ? url : url + "#subdirectory=" + chosen.subdirectory;
}

std::string PipInput::content_of(const ChosenPackage& chosen, Lock& lock) const {
  // Its version may come from `git describe`.
  if (const std::string& url = chosen.files.begin()->first; !chosen.commit.empty())
    return chosen.commit + (url.starts_with("git+") ? hash_of_tags(workshop, url.substr(4)) : "");
  Strings hashes;
  for (const auto& [url, hash] : chosen.files) {
    if (const auto path = path_of_url(url)) {
      hashes.push_back(lock.local_files[*path] = fingerprint(workshop.cache, *path));
    } else {
      // Without a hash nothing shows that this is a file seen before, so it is never taken for one.
      hashes.push_back(hash.empty() ? random_token() : hash);
    }
  }
  std::sort(hashes.begin(), hashes.end());
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return join(hashes, " ");
}

void PipInput::add_to_lock(const ChosenPackage& chosen, Lock& lock) {
  const std::string name = normalise_name(chosen.name);
  if (chosen.files.empty()) fail(Fault::kFailure, "the installer did not say where {} comes from", name);
  const Line* line = line_for(chosen);
  const auto path = path_of_url(chosen.files.begin()->first);
  const bool is_own_clone = chosen.is_editable && line != nullptr && !is_local(line->parsed);
  // pip 23.0 refuses `name @ git+file:///path`.
  const bool goes_unnamed = chosen.is_editable || contains(chosen.files.begin()->first, "+file:");
  std::string text = !chosen.is_direct ? formatted("{}=={}", name, chosen.version)
                     : is_own_clone    ? "-e " + line->parsed.location
                     : goes_unnamed    ? (chosen.is_editable ? "-e " : "") + location_for(chosen)
                                       : formatted("{} @ {}", name, location_for(chosen));
  if (line != nullptr && !line->parsed.options.empty()) text += " " + line->parsed.options;
  if (needs_hashes() && !contains(text, "--hash") && (line == nullptr || !contains(line->text, "#sha"))) {
    fail(Fault::kFailure, "hashes are required, but {} has none; pin it with --hash", text);
  }
  lock.packages.push_back({name, chosen.version, workshop.conceal(text), content_of(chosen, lock),
                           chosen.is_wheel, chosen.is_editable});
  if (is_own_clone && path) lock.local_files.erase(*path);  // It goes with the scratch folder.
}

}  // namespace sweepd
