#include "daemon/run/worker/read_sweep.hpp"

#include "base/files.hpp"
#include "base/identity.hpp"
#include "base/json.hpp"
#include "base/secrets/vault.hpp"
#include "base/text_file.hpp"
#include "daemon/run/run_secrets.hpp"
#include "daemon/run/worker/pin_sources.hpp"
#include "envmgr/cache/cache.hpp"
#include "envmgr/venv/interpreter.hpp"
#include "envmgr/venv/pip_packages.hpp"
#include "sweeps/read/config_folder.hpp"

#include <unistd.h>
#include "base/secrets/masker.hpp"
#include "base/secrets/shapes.hpp"
#include "envmgr/logins.hpp"

namespace sweepd {
namespace {

void mask_texts(Json& value, Vault& passwords) {
  if (value.is_string()) value = passwords.mask(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (Json& child : value) mask_texts(child, passwords);
}

void mask_variables(Variables& variables, Vault& passwords) {
  for (auto& [name, value] : variables) value = passwords.mask_variable(name, value);
}

/// A command may spell out a credential that it also has as a variable.
void mask_commands(Json& value, const Vault& passwords) {
  for (const auto& item : value.items()) {
    Json& child = item.value();
    if (child.is_structured()) mask_commands(child, passwords);
    if (child.is_string() && is_one_of(item.key(), {"run", "ready", "reset", "setup", "before_job",
                                                    "after_job", "teardown", "build", "install", "activate"}))
      child = passwords.mask_known(child.get<std::string>());
  }
}

RunSpec without_secrets(RunSpec spec, Variables passed, Vault& passwords) {
  for (Variables* variables : {&spec.recipe.vars, &passed}) mask_variables(*variables, passwords);
  const auto add = [&](Config& config) {
    for (Variables* variables : {&config.vars, &config.conda_variables})
      mask_variables(*variables, passwords);
  };
  for (Config& config : spec.configs) add(config);
  if (spec.bisect) add(spec.bisect->base);
  Json texts = spec;
  mask_texts(texts, passwords);
  mask_commands(texts, passwords);
  RunSpec masked = texts;
  Secrets known;
  known.add(passwords);
  masked.sweep_file = Masker(known).mask(masked.sweep_file);
  // The daemon must find these, whatever they look like.
  std::tie(masked.recipe.sweep_dir, masked.own_home) = std::tie(spec.recipe.sweep_dir, spec.own_home);
  return masked;
}

/// A mere account's name, as in Bitbucket's addresses, is no secret.
void note_remote(const std::string& url, Vault& passwords) {
  const Shape secret = shape_at(url, contains(url, "://") ? url.find("://") : 0);
  if (secret.size >= kShortestLoginToken || (secret.size > 0 && url[secret.start - 1] == ':'))
    passwords.mask(url);
}

void note_passwords(const YamlNode& node, Vault& passwords) {
  passwords.mask(node.text);
  for (const YamlNode& child : node.key == "vars" ? node.children : std::vector<YamlNode>())
    passwords.mask_variable(child.key, child.text);
  for (const YamlNode& child : node.children) note_passwords(child, passwords);
}

/// A setup hook may be what puts a tool on PATH, so with one, a missing tool is only a warning.
void check_tools(const Cache& cache, const RunSpec& spec, const HostFile& host, const Variables& variables,
                 const std::string& tool_path, Strings& warnings) {
  try {
    require_tools(cache, spec.recipe, spec.configs, variables, tool_path);
  } catch (const Error& error) {
    if (spec.hooks.setup.empty() && host.hooks.setup.empty()) throw;
    warnings.push_back(formatted("unless a setup hook provides it: {}", error.what()));
  }
}

}  // namespace

Submission read_and_pin(const ReadSweep& request,
                        const std::function<Sweep(const SweepRequest&, const HostFile&)>& read,
                        const std::function<void(RunSpec&, const EnvRequest&)>& pin_more) try {
  const HostFile host = parse_host_file(request.host_text, request.host_file);
  auto [spec, warnings] = read(request.sweep, host);
  const RunSecrets secrets = select_secrets(request.environment, spec.pass_env);
  Variables variables = secrets.installer_settings;
  for (const Variables* layer : {&secrets.base, &secrets.passed, &std::as_const(spec.recipe.vars)})
    overlay(variables, *layer);
  check_tools(Cache(request.cache), spec, host, variables, secrets.tool_path, warnings);
  for (Config& config : spec.configs) fold_in_packages(config);
  EnvRequest tools{.cache = request.cache, .variables = variables, .tool_path = secrets.tool_path};
  const Strings remotes = pin_sources(spec, tools, request.offline, warnings);
  tools.recipe = spec.recipe;
  if (pin_more) pin_more(spec, tools);
  spec.ci_home = ci_home_of(spec.recipe.sweep_dir, request.environment);
  spec.visible_devices = visible_devices_in(request.environment);
  if (spec.publish != Publish::kNone) {
    const Path results = spec.home() / "results";
    const Path nearest = is_present(results) ? results : spec.home();
    if (!is_folder(nearest) || access(nearest.c_str(), W_OK | X_OK) != 0)
      warnings.push_back(
          formatted("sweepd cannot publish the results, as {} is no folder that you can write to; mend that, "
                    "or set 'publish: none'",
                    nearest.string()));
  }
  spec.seed = random_number() >> 12;  // Exact in any JSON reader.
  const auto state = status_of(request.cache);
  spec.is_on_state_disk = state && state->st_dev == status_of(spec.home()).value().st_dev;

  Vault passwords;
  spec = without_secrets(std::move(spec), secrets.passed, passwords);
  for (const std::string& url : remotes) note_remote(url, passwords);
  Secrets known = secret_values(secrets);
  known.add(passwords);
  for (std::string& warning : warnings) warning = Masker(known, Masker::Use::kResults).mask(warning);
  return {spec, passwords.saved(), warnings};
} catch (const Error& error) {
  throw Error(error.fault(), without_passwords(error.what()));
}

StringMap find_passwords(const FindPasswords& request) {
  const auto& [recipe, configs, host_text] = request;
  Vault passwords;
  for (const Config& stored : configs) {
    Config config{.name = stored.name, .file = stored.file, .backend = stored.backend};
    try {
      Strings warnings;
      read_config(recipe, config, warnings);
    } catch (const Error&) {
      // The run has its own copy. Only an index that needs the password will miss the file.
    }
    mask_variables(config.conda_variables, passwords);
    Json texts = config;
    mask_texts(texts, passwords);
  }
  const std::string text = decode_text(read_file_if_present(recipe.sweep_dir / "sweep.yaml").value_or(""));
  passwords.mask(text);
  try {
    note_passwords(parse_yaml(text, "sweep.yaml"), passwords);
  } catch (const Error&) {
    // It has been edited since. The run has its own copy.
  }
  // Of the host file, only the defaults are the sweep's to know.
  note_passwords(parse_host_file(host_text, "the host file").defaults, passwords);
  return passwords.saved();
}

}  // namespace sweepd
