// A sweep on disk, through the reader and the planner. Only an input error may come out.
// The input is cut at each '|' into sweep.yaml, a requirements file, a conda file, the host file and a --set.

#include <unistd.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "envmgr/venv/pip_settings.hpp"
#include "envmgr/venv/requirement.hpp"
#include "sweeps/plan/plan.hpp"
#include "sweeps/read/sweep_reader.hpp"

namespace sweepd {
namespace {

const Path& fuzz_folder() {
  static const Path folder = std::filesystem::temp_directory_path() / formatted("sweepd-fuzz-{}", getpid());
  static const int cleans_up = std::atexit([] { remove_tree(folder); });
  std::ignore = cleans_up;
  return folder;
}

void read_and_plan(Strings parts) {
  const Path& folder = fuzz_folder();
  parts.resize(5);
  make_directories(folder / "configs");
  write_file(folder / "sweep.yaml", parts[0]);
  write_file(folder / "configs/a.txt", parts[1]);
  write_file(folder / "configs/b.yml", parts[2]);
  const SweepRequest request{folder, "/", parts[4].empty() ? Strings() : Strings{parts[4]}};
  const auto spec =
      parse_json(dump_json(read_sweep(request, parse_host_file(parts[3], "/host")).spec)).get<RunSpec>();
  if (const std::size_t most = count_tasks(spec); most < 1000) {
    const std::size_t first = plan_next_batch(spec, {}).size();
    const bool may_add_rounds = spec.is_adaptive() || !spec.races().empty();
    if (first > most || (first < most && !may_add_rounds)) std::abort();
  }
  PipSettings settings;
  for (const RequirementLine& line : spec.configs[0].requirements) {
    const Requirement parsed = parse_requirement(line.text);
    if (parsed.is_option) settings.add_file_line(line.text);
    if (is_pinned(parsed)) path_of_url(parsed.location);
  }
  std::ignore = settings.uv_arguments(true);
}

}  // namespace
}  // namespace sweepd

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  sweepd::read_and_plan(sweepd::split({data, size}, '|'));
  return 0;
} catch (const sweepd::Error& error) {
  if (error.fault() != sweepd::Fault::kInput) throw;
  return 0;
}
