// The made-up cards behind the stand-ins for NVIDIA's two libraries. They are those of gpus.json beside the
// library, which tests/support/machine.py writes, and the script stand-in for nvidia-smi reads too.
#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace stand_in {

using Json = nlohmann::json;

const std::filesystem::path& folder();
/// Read again for each call, so that a test can change it under a running program.
std::shared_ptr<const Json> load_state();
void save_state(const Json& state);

struct ListedProcess {
  unsigned pid = 0;
  std::string name;
};
/// Those that the state names, and those that hold a lock on a file users/INDEX.PID.
std::vector<ListedProcess> processes_on(const Json& card);

}  // namespace stand_in
