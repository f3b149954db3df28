#include "envmgr/venv/build_inputs.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/vault.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "envmgr/venv/pip_settings.hpp"

namespace sweepd {
namespace {

std::map<std::string, Strings> pip_choices(const EnvRequest& request) {
  PipSettings settings = PipSettings::of_user(tool_variables(request));
  settings.add_arguments(request.recipe.env.pip_args);
  for (const RequirementLine& line : request.config.requirements) {
    if (line.text.starts_with("--") && !line.text.starts_with("--editable"))
      settings.add_file_line(line.text);
  }
  return settings.choices();
}

}  // namespace

Json build_inputs(const Workshop& workshop) {
  const EnvRequest& request = workshop.request;
  const auto variable = [&](const char* name, const char* fallback) {
    return value_or(request.variables, name, fallback);
  };
  StringMap compilers;
  // A toolkit's folder is often a link, which an upgrade moves.
  for (const std::string& name :
       {variable("CC", "cc"), variable("CXX", "c++"), variable("CUDACXX", "nvcc"), std::string("hipcc"),
        variable("CUDA_HOME", "/usr/local/cuda") + "/bin/nvcc",
        variable("ROCM_PATH", "/opt/rocm") + "/bin/hipcc"}) {
    const auto program =
        name.starts_with('/') ? Path(name) : find_program(name, value_or(request.variables, "PATH"));
    if (const auto status = program ? status_of(*program) : std::nullopt)
      compilers[name] = formatted("{} {}", status->st_size, modified_ns(*status));
  }
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "ROCM_PATH"}) {
    std::error_code absent;
    if (request.variables.contains(name))
      compilers[name] = std::filesystem::canonical(request.variables.at(name), absent);
  }
  return without_passwords(dump_json({request.recipe.vars, request.setup_hook, request.build_variables,
                                      request.config.conda_variables, pip_choices(request), compilers}));
}

bool builds_without_isolation(const Workshop& workshop) {
  return pip_choices(workshop.request).contains("no-build-isolation");
}

Path pip_cache_without_builds(Workshop& workshop) {
  const std::string chosen = value_or(tool_variables(workshop.request), "PIP_CACHE_DIR");
  const Path shared = chosen.starts_with('/') ? Path(chosen) : workshop.cache.downloads("pip");
  Path own = workshop.scratch() / "pip-cache";
  make_directories(own);
  for (const char* name : {"http", "http-v2"}) {
    std::error_code ignored;  // Then it downloads again.
    std::filesystem::create_directories(shared / name, ignored);
    std::filesystem::create_directory_symlink(shared / name, own / name, ignored);
  }
  return own;
}

}  // namespace sweepd
