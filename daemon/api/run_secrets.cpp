#include "daemon/api/run_secrets.hpp"

#include "base/json.hpp"
#include "base/secrets/shapes.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/environment.hpp"

namespace sweepd {
namespace {

bool is_base_variable(const std::string& name) {
  return name.starts_with("LC_") || is_one_of(name, {"HOME",
                                                     "USER",
                                                     "LOGNAME",
                                                     "LANG",
                                                     "LANGUAGE",
                                                     "TZ",
                                                     "HF_HOME",
                                                     "HF_HUB_CACHE",
                                                     "TORCH_HOME",
                                                     "CI",
                                                     "JOB_ID",
                                                     "RUNNER_NAME",
                                                     "GITHUB_ACTIONS",
                                                     "GITHUB_REPOSITORY",
                                                     "GITHUB_SHA",
                                                     "GITHUB_REF",
                                                     "GITHUB_REF_NAME",
                                                     "GITHUB_HEAD_REF",
                                                     "GITHUB_BASE_REF",
                                                     "GITHUB_RUN_ID",
                                                     "GITHUB_RUN_NUMBER",
                                                     "GITHUB_RUN_ATTEMPT",
                                                     "GITHUB_JOB",
                                                     "GITHUB_WORKFLOW",
                                                     "GITHUB_EVENT_NAME",
                                                     "GITHUB_SERVER_URL",
                                                     "GITLAB_CI",
                                                     "CI_PROJECT_PATH",
                                                     "CI_COMMIT_SHA",
                                                     "CI_COMMIT_REF_NAME",
                                                     "CI_PIPELINE_ID",
                                                     "CI_JOB_ID",
                                                     "CI_JOB_NAME",
                                                     "BUILDKITE",
                                                     "BUILDKITE_PIPELINE_SLUG",
                                                     "BUILDKITE_BUILD_NUMBER",
                                                     "BUILDKITE_BUILD_URL",
                                                     "BUILDKITE_JOB_ID",
                                                     "BUILDKITE_COMMIT",
                                                     "BUILDKITE_BRANCH",
                                                     "BUILDKITE_PULL_REQUEST"});
}

bool is_installer_setting(const std::string& name) {
  // These would install somewhere other than the environment.
  if (is_one_of(name, {"PIP_USER", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PIP_SRC"}))
    return false;
  return name.starts_with("PIP_") || is_project_tool_setting(name) || name.starts_with("CONDA_OVERRIDE_") ||
         name.starts_with("GIT_SSL_") ||
         is_one_of(lowercase(name), {"http_proxy", "https_proxy", "all_proxy", "no_proxy"}) ||
         is_one_of(name, {"SSL_CERT_FILE",
                          "SSL_CERT_DIR",
                          "REQUESTS_CA_BUNDLE",
                          "CURL_CA_BUNDLE",
                          "NETRC",
                          "SSH_AUTH_SOCK",
                          "XDG_CONFIG_HOME",
                          "XDG_CONFIG_DIRS",
                          "PYENV_ROOT",
                          "PYENV_VERSION",
                          "UV_NATIVE_TLS",
                          "UV_SYSTEM_CERTS",
                          "UV_HTTP_TIMEOUT",
                          "UV_HTTP_RETRIES",
                          "UV_PYTHON_INSTALL_DIR",
                          "CONDARC",
                          "MAMBARC",
                          "CONDA_CHANNELS",
                          "CONDA_CHANNEL_ALIAS",
                          "MAMBA_CHANNEL_ALIAS",
                          "CONDA_SSL_VERIFY",
                          "MAMBA_SSL_VERIFY",
                          "CONDA_OFFLINE"});
}

std::string path_without_environments(const Variables& environment) {
  Strings active;
  for (const auto& [name, value] : environment) {
    if (name == "VIRTUAL_ENV" || name.starts_with("CONDA_PREFIX"))
      active.push_back((Path(value) / "bin" / "").lexically_normal());
  }
  Strings folders = split(value_or(environment, "PATH"), ':');
  std::erase_if(folders, [&](const std::string& folder) {
    return is_listed(active, (Path(folder) / "").lexically_normal().string());
  });
  return folders.empty() ? kDefaultPath : join(folders, ":");
}

}  // namespace

SWEEPD_DEFINE_JSON(RunSecrets, base, passed, installer_settings, tool_path, library_path, slurm_conf,
                   slurm_conf_server, shell, passwords, place_access);

RunSecrets select_secrets(const Variables& environment, const Strings& pass_env) {
  RunSecrets secrets{.base = {{"PATH", path_without_environments(environment)}},
                     .tool_path = value_or(environment, "PATH"),
                     .library_path = value_or(environment, "LD_LIBRARY_PATH"),
                     .slurm_conf = value_or(environment, "SLURM_CONF"),
                     .slurm_conf_server = value_or(environment, "SLURM_CONF_SERVER")};
  for (const auto& [name, value] : environment) {
    if (!is_variable_name(name)) continue;
    if (is_base_variable(name)) secrets.base[name] = value;
    if (is_installer_setting(name)) secrets.installer_settings[name] = value;
    if (is_listed(pass_env, name)) secrets.passed[name] = value;
    // Where conda is a shell function, it is not on PATH.
    if (is_one_of(name, {"CONDA_EXE", "MAMBA_EXE"}))
      secrets.tool_path += ":" + Path(value).parent_path().string();
  }
  return secrets;
}

Variables select_place_access(const Variables& environment) {
  Variables access = environment;
  std::erase_if(access, [](const auto& entry) {
    const std::string& name = entry.first;
    return !name.starts_with("AWS_") && !name.starts_with("ACTIONS_ID_TOKEN_") &&
           !is_one_of(lowercase(name), {"http_proxy", "https_proxy", "no_proxy", "ssl_cert_file"});
  });
  return access;
}

Variables visible_devices_in(const Variables& environment) {
  Variables visible = environment;
  std::erase_if(visible, [](const auto& entry) {
    return !is_one_of(entry.first, {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "HIP_VISIBLE_DEVICES",
                                    "ROCR_VISIBLE_DEVICES"});
  });
  return visible;
}

void prefer_devices_in(const Variables& environment, RunSpec& spec) {
  if (Variables own = visible_devices_in(environment); !own.empty())
    spec.origin.visible_devices = std::move(own);
}

StringMap passwords_for(const RunSpec& spec, const Variables& environment) {
  Vault callers;
  for (const auto& [name, value] : environment) {
    callers.mask_variable(name, value);
    callers.mask(value);
  }
  StringMap needed = callers.saved();
  std::erase_if(needed, [text = dump_json(spec)](const auto& entry) { return !contains(text, entry.first); });
  return needed;
}

bool lacks_passwords(RunSpec spec, const StringMap& passwords) {
  spec.sweep_file.clear();
  const std::string text = Vault(passwords).unmask(dump_json(spec));
  for (std::size_t at = 0; (at = text.find(kMask, at)) != std::string::npos; ++at) {
    const std::string next = text.substr(at + kMask.size(), kDigitsOfPassword);
    if (next.starts_with("*@") || std::ranges::count_if(next, is_digit) == kDigitsOfPassword) return true;
  }
  return false;
}

Secrets secret_values(const RunSecrets& secrets) {
  Secrets values = secrets_in(secrets.installer_settings);
  for (const auto& [name, value] : secrets.passed) values.add_passed(name, value);
  values.add(Vault(secrets.passwords));
  return values;
}

}  // namespace sweepd
