#include "daemon/intake/sweep_secrets.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/secrets/masker.hpp"
#include "base/secrets/shapes.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "envmgr/logins.hpp"
#include "sweeps/read/config_folder.hpp"
#include "sweeps/read/host_file.hpp"
#include "sweeps/read/yaml.hpp"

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

/// A mere account's name, as in Bitbucket's addresses, is no secret.
void note_remote(const std::string& url, Vault& passwords) {
  const Shape secret = shape_at(url, contains(url, "://") ? url.find("://") : 0);
  if (secret.size >= kShortestLoginToken || (secret.size > 0 && url[secret.start - 1] == ':'))
    passwords.mask_variable("REMOTE_PASSWORD", url.substr(secret.start, secret.size));
}

void note_passwords(const YamlNode& node, Vault& passwords) {
  passwords.mask(node.text);
  for (const YamlNode& child : node.key == "vars" ? node.children : std::vector<YamlNode>())
    passwords.mask_variable(child.key, child.text);
  for (const YamlNode& child : node.children) note_passwords(child, passwords);
}

}  // namespace

RunSpec without_secrets(RunSpec spec, Variables passed, const Strings& remotes, Vault& passwords) {
  for (const std::string& url : remotes) note_remote(url, passwords);
  for (Variables* variables : {&spec.recipe.vars, &passed}) mask_variables(*variables, passwords);
  const auto add = [&](Config& config) {
    for (Variables* variables : {&config.vars, &config.conda_variables})
      mask_variables(*variables, passwords);
  };
  for (Config& config : spec.configs) add(config);
  for (JobSpec& job : spec.jobs) mask_variables(job.vars, passwords);
  if (auto* search = spec.purpose.as<BisectSpec>()) add(search->base);
  Json texts = spec;
  mask_texts(texts, passwords);
  mask_commands(texts, passwords);
  RunSpec masked = texts;
  Secrets known;
  known.add(passwords);
  masked.sweep_file = Masker(known).mask(masked.sweep_file);
  // The daemon must find these, whatever they look like.
  masked.recipe.sweep_dir = spec.recipe.sweep_dir;
  masked.own_home = spec.own_home;
  return masked;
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
