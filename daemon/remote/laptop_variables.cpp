#include "daemon/remote/laptop_variables.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/secrets/names.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool affects_speed(const std::string& name) {
  constexpr std::array kStarts{"OMP_",   "KMP_",  "GOMP_",    "MKL_",    "OPENBLAS_", "NCCL_",   "CUBLAS",
                               "CUDNN_", "TORCH", "PYTORCH_", "TRITON_", "VLLM_",     "SGLANG_", "XLA_",
                               "JAX_",   "TF_",   "NUMBA_",   "MALLOC_", "CUDA_",     "NVCC_"};
  // These say where something is on this machine.
  if (name.ends_with("_HOME") || name.ends_with("_PATH") || name.ends_with("_DIR") || name.ends_with("_ROOT"))
    return false;
  return name.ends_with("_NUM_THREADS") || name.ends_with("_VISIBLE_DEVICES") ||
         is_one_of(name, {"CFLAGS", "CXXFLAGS", "RUSTFLAGS", "CMAKE_BUILD_TYPE", "LD_PRELOAD",
                          "PYTHONOPTIMIZE", "PYTHONMALLOC", "PYTHON_GIL", "PYTHON_JIT", "GOMAXPROCS",
                          "NVIDIA_TF32_OVERRIDE", "GLIBC_TUNABLES"}) ||
         std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

Variables variables_to_take(const Variables& own, const Strings& named) {
  Variables taken = own;
  std::erase_if(taken, [&](const auto& entry) {
    return !is_listed(named, entry.first) &&
           !is_one_of(entry.first, {"CI_MERGE_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_IID",
                                    "BUILDKITE_PULL_REQUEST", "JENKINS_URL", "CHANGE_ID"});
  });
  return taken;
}

Strings warnings_of_variables_left(const Variables& own, const Strings& named, const Strings& assignments,
                                   const std::string& host) {
  Strings left;
  for (const auto& [name, value] : own) {
    const auto assigns_it = [&, &name = name](const std::string& assignment) {
      return assignment.starts_with(name + "=");
    };
    if (affects_speed(name) && !names_credential(name, value) && !is_listed(named, name) &&
        std::ranges::none_of(assignments, assigns_it))
      left.push_back(name);
  }
  if (left.empty()) return {};
  return {formatted(
      "your {} can affect speed, and {} does not get {}; give '--set pass_env={}' or '--var {}=VALUE'",
      join_some(left, 5), host, left.size() == 1 ? "it" : "them", left.front(), left.front())};
}

}  // namespace sweepd
