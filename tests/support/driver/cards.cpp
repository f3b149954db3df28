#include "tests/support/driver/cards.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

namespace stand_in {
namespace {

bool is_locked(const std::filesystem::path& file) {
  const int opened = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_held = opened >= 0 && flock(opened, LOCK_SH | LOCK_NB) != 0;
  close(opened);
  return is_held;
}

}  // namespace

const std::filesystem::path& folder() {
  static const std::filesystem::path found = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&is_locked), &library);
    return std::filesystem::path(library.dli_fname).parent_path();
  }();
  return found;
}

std::shared_ptr<const Json> load_state() {
  thread_local std::string known_text;
  thread_local std::shared_ptr<const Json> known;
  std::string text;
  std::getline(std::ifstream(folder() / "gpus.json"), text, '\0');
  if (text != known_text) known = std::make_shared<const Json>(Json::parse(known_text = text));
  return known;
}

void save_state(const Json& state) {
  const std::filesystem::path draft = folder() / ("gpus.json." + std::to_string(getpid()));
  std::ofstream(draft) << state;
  std::filesystem::rename(draft, folder() / "gpus.json");
}

std::vector<ListedProcess> processes_on(const Json& card) {
  std::vector<ListedProcess> found;
  for (const Json& process : card.at("processes"))
    found.push_back(
        {static_cast<unsigned>(std::stoul(process.value("pid", ""))), process.value("process_name", "")});
  for (const auto& entry : std::filesystem::directory_iterator(folder() / "users")) {
    if (entry.path().stem() == card.value("index", "") && is_locked(entry.path()))
      found.push_back({static_cast<unsigned>(std::stoul(entry.path().extension().string().substr(1)))});
  }
  return found;
}

}  // namespace stand_in
