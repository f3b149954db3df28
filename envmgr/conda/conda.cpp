#include "envmgr/conda/conda.hpp"

#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/cache/inspection.hpp"
#include "envmgr/venv/interpreter.hpp"
#include "envmgr/venv/requirement.hpp"

namespace sweepd {
namespace {

std::string_view without_channel(std::string_view spec) {
  const std::size_t channel = spec.rfind("::");
  return trim(channel == std::string_view::npos ? spec : spec.substr(channel + 2));
}

/// With --json, mamba says no more than "unsupported request", so a solve that failed is asked again in
/// words.
std::string failure_in_words(Command command, const CommandResult& failure) {
  std::erase(command.argv, "--json");
  command.capture = false;
  const CommandResult again = run_command(command);
  return again.ok() ? failure.out + failure.messages : again.messages;
}

/// Gives each channel's URL a name, in a folder of settings that also has those which CONDARC named.
void define_channels(const Path& folder, const Json& urls_by_name, Variables& variables) {
  remove_tree(folder);
  make_directories(folder, 0700);
  write_file(folder / "sweepd.yml", dump_json({{"custom_multichannels", urls_by_name}}), 0600);
  const Path own = std::exchange(variables["CONDARC"], folder);
  for (const std::string& name : list_folder(own)) std::filesystem::create_symlink(own / name, folder / name);
  if (is_present(own) && !is_folder(own)) std::filesystem::create_symlink(own, folder / "own.yml");
}

/// A solver reports a URL with its login and its token left out, or starred.
std::string without_login_or_token(const std::string& url) {
  std::string bare = without_credentials(url);
  const std::size_t path = authority_of(bare).size();
  if (bare.compare(path, 3, "/t/") == 0) bare.erase(path, bare.find('/', path + 3) - path);
  return bare;
}

/// With what the config's channel has of those, masked.
std::string as_in_channel(const std::string& url, const Strings& channels) {
  const std::string bare = without_login_or_token(url);
  for (const std::string& channel : channels) {
    const std::string start = without_login_or_token(channel);
    if (start != channel && is_within(bare, start)) return channel + bare.substr(start.size());
  }
  return url;
}

CommandResult run_conda(Workshop& workshop, const Strings& arguments, const Path& prefix,
                        const Json& private_channels = {}) {
  const EnvRequest& request = workshop.request;
  const Path tool =
      find_conda({request.config.file}, value_or(request.variables, "PATH") + ":" + request.tool_path);
  Command command{.argv = {tool, "create", "--yes", "--prefix", prefix},
                  .variables = workshop.installer_variables(),
                  .directory = request.recipe.sweep_dir,
                  .capture = is_listed(arguments, "--json"),
                  .echo = true};
  append(command.argv, arguments);
  if (!private_channels.empty())
    define_channels(workshop.scratch() / "condarc.d", private_channels, command.variables);
  // None of the three tools is safe with a second writer in its package cache.
  const Fd turn = workshop.cache.lock("conda", LockMode::kExclusive);
  const Path downloads = workshop.cache.downloads("conda");
  command.variables["CONDA_PKGS_DIRS"] = downloads;
  for (const std::string family : {"CONDA", "MAMBA"}) {
    overlay(command.variables, {{family + "_REGISTER_ENVS", "false"}, {family + "_LOCAL_REPODATA_TTL", "0"}});
  }
  workshop.cache_grew = true;
  const auto run = [&](bool distrust_cache) {
    if (distrust_cache) remove_tree(downloads);
    make_directories(downloads);
    remove_tree(prefix);
    CommandResult result = run_command(command);
    if (!result.ok() && command.capture) result.messages = failure_in_words(command, result);
    return result;
  };
  return workshop.insist({tool.filename(), run, !list_folder(downloads).empty()});
}

/// conda leaves the URL and hash out of LINK; they are in FETCH, or beside the package if it is cached.
Json full_record(const Json& link, const Json& fetches, const Path& downloads) {
  if (link.contains("url")) return link;
  for (const Json& fetch : fetches) {
    if (fetch.at("name") == link.at("name")) return fetch;
  }
  const std::string name = link.at("dist_name");
  if (const auto cached = read_json_file(downloads / name / "info/repodata_record.json")) return *cached;
  fail(Fault::kFailure, "conda did not say where {} comes from", name);
}

/// From "CHANNEL/SUBDIR/NAME-VERSION-BUILD.conda#MD5".
std::vector<CondaPackage> packages_at(const Strings& addresses) {
  std::vector<CondaPackage> packages;
  for (const std::string& address : addresses) {
    const std::size_t mark = std::min(address.find('#'), address.size());
    const std::string url = address.substr(0, mark);
    Strings parts =
        split(replace_all(replace_all(Path(url).filename().string(), ".tar.bz2", ""), ".conda", ""), '-');
    if (parts.size() < 3) fail(Fault::kFailure, "{} is not the address of a conda package", url);
    packages.push_back({join({parts.begin(), parts.end() - 2}, "-"), parts[parts.size() - 2], parts.back(),
                        url.starts_with('/') ? url_of_path(url) : url,
                        address.substr(std::min(mark + 1, address.size()))});
  }
  return packages;
}

}  // namespace

bool is_explicit(const Config& config) {
  const Strings& specs = config.conda_packages;
  return !specs.empty() && lowercase(config.file).ends_with(".txt") &&
         std::all_of(specs.begin(), specs.end(), [](const std::string& spec) {
           return contains_any(spec, {".conda", ".tar.bz2"}) && contains(spec, "/");
         });
}

bool has_only_own_channels(const Recipe& recipe, const Config& config) {
  const bool is_told =
      is_listed(config.channels, "nodefaults") || is_listed(recipe.env.channels, "nodefaults");
  return !conda_channels(recipe, config).empty() &&
         (is_told || !config.adds_to_configured_channels || config.channels.empty());
}

std::string conda_spec_name(std::string_view spec) {
  spec = without_channel(spec);
  return lowercase(spec.substr(0, spec.find_first_of(" =<>!~[")));
}

bool is_pinned_conda_spec(std::string_view spec) {
  const std::string name = conda_spec_name(spec);
  if (is_one_of(name, {"python", "pip"}) || contains_any(spec, {".conda", ".tar.bz2"})) return true;
  const std::string_view rest = without_channel(spec).substr(name.size());
  const Strings parts = split_words(replace_all(rest, "=", " "));
  if (parts.empty() || parts[0].find_first_of("*<>!~|,[") != std::string::npos) return false;
  return contains(rest, "==") || parts.size() > 1 || std::count(parts[0].begin(), parts[0].end(), '.') >= 2;
}

Strings conda_specs(const Recipe& recipe, const Config& config) {
  Strings specs = config.conda_packages;
  append(specs, recipe.env.conda_packages);
  const auto lists = [&](const char* name) {
    return std::any_of(specs.begin(), specs.end(),
                       [&](const std::string& spec) { return conda_spec_name(spec) == name; });
  };
  const std::string& python = recipe.env.python;
  const bool has_version = !python.empty() && is_digit(python.front());
  const bool needs_pip = !config.requirements.empty() || config.conda_packages.empty();
  if (!lists("python") && (has_version || needs_pip))
    specs.push_back(has_version ? "python=" + python : "python");
  if (!lists("pip") && needs_pip) specs.emplace_back("pip");
  return specs;
}

Strings conda_channels(const Recipe& recipe, const Config& config) {
  Strings channels = config.channels;
  for (const std::string& channel : recipe.env.channels) {
    if (!is_listed(channels, channel)) channels.push_back(channel);
  }
  std::erase(channels, "nodefaults");
  return channels;
}

std::vector<CondaPackage> solve_conda(Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  if (is_explicit(request.config) && request.recipe.env.conda_packages.empty())
    return packages_at(request.config.conda_packages);
  Strings arguments{"--dry-run", "--json"};
  const Strings channels = conda_channels(request.recipe, request.config);
  if (has_only_own_channels(request.recipe, request.config)) arguments.emplace_back("--override-channels");
  // What has a password stays off the command line.
  Json private_channels = Json::object();
  for (const std::string& channel : channels) {
    const bool is_path = channel.starts_with('.') || channel.starts_with('/');
    std::string name = is_path ? url_of_path(resolve_path(request.recipe.sweep_dir, channel)) : channel;
    if (const std::string url = workshop.reveal(name); url != name) {
      name = formatted("sweepd-channel-{}", private_channels.size() + 1);
      private_channels[name] = Json::array({url});
    }
    append(arguments, {"--channel", name});
  }
  const Strings specs = conda_specs(request.recipe, request.config);
  if (const std::string lines = workshop.reveal(join(specs, "\n")); lines != join(specs, "\n")) {
    write_file(workshop.scratch() / "specs.txt", lines + "\n", 0600);
    append(arguments, {"--file", workshop.scratch() / "specs.txt"});
  } else {
    append(arguments, specs);
  }
  workshop.say("solving " + join(specs, ", "));
  const Json actions =
      parse_json(run_conda(workshop, arguments, workshop.scratch() / "solve", private_channels).out)
          .at("actions");

  std::vector<CondaPackage> packages;
  for (const Json& link : actions.value("LINK", Json::array())) {
    const Json record =
        full_record(link, actions.value("FETCH", Json::array()), workshop.cache.downloads("conda"));
    packages.push_back({record.at("name"), record.at("version"), record.at("build"),
                        as_in_channel(workshop.conceal(record.at("url")), channels),
                        record.value("md5", "")});
  }
  return packages;
}

void create_conda_environment(Workshop& workshop, const std::vector<CondaPackage>& packages,
                              const Path& prefix) {
  const Strings channels = conda_channels(workshop.request.recipe, workshop.request.config);
  std::string list = "@EXPLICIT\n";
  for (const CondaPackage& package : packages) {
    list += workshop.reveal(as_in_channel(package.url, channels)) +
            (package.md5.empty() ? "" : "#" + package.md5) + "\n";
  }
  const Path file = workshop.scratch() / "explicit.txt";
  write_file(file, list, 0600);
  run_conda(workshop, {"--quiet", "--file", file}, prefix);
}

StringMap installed_conda_packages(const Path& prefix) {
  StringMap versions;
  for (const std::string& file : list_folder(prefix / "conda-meta")) {
    Strings parts = split(file, '-');  // NAME-VERSION-BUILD.json, where only the name can hold a dash.
    if (!file.ends_with(".json") || parts.size() < 3) continue;
    const std::string version = parts[parts.size() - 2];
    parts.resize(parts.size() - 2);
    versions[join(parts, "-")] = version;
  }
  return versions;
}

Variables conda_package_variables(const Path& prefix) {
  Variables variables;
  const Path folder = prefix / "etc/conda/env_vars.d";
  for (const std::string& name : list_folder(folder)) {
    const Json file = read_json_file(folder / name).value_or(Json());
    if (!file.is_object())
      fail(Fault::kFailure, "etc/conda/env_vars.d/{} is not a JSON object of variables", name);
    for (const auto& item : file.items())
      variables[item.key()] =
          item.value().is_string() ? item.value().get<std::string>() : dump_json(item.value());
  }
  return variables;
}

}  // namespace sweepd
