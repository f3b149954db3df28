#include "sweeps/spec/sweep_identity.hpp"

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::string first_set(const Variables& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = value_or(environment, name); !value.empty()) return value;
  }
  return "";
}

bool is_same_place(const SweepIdentity& a, const SweepIdentity& b) {
  if (a.ci.place.empty() == b.ci.place.empty()) return a.ci.place == b.ci.place;
  const SweepIdentity& known = a.ci.place.empty() ? b : a;
  const SweepIdentity& other = a.ci.place.empty() ? a : b;
  return known.ci.place == "." || other.folder.ends_with("/" + known.ci.place);
}

}  // namespace

SWEEPD_DEFINE_JSON(CiHome, repository, place);
SWEEPD_DEFINE_JSON(SweepIdentity, name, owner, folder, ci, ledger);

CiHome ci_home_of(const Path& folder, const Variables& environment) {
  CiHome home{first_set(environment, {"GITHUB_REPOSITORY", "CI_PROJECT_PATH", "BUILDKITE_PIPELINE_SLUG"})};
  if (home.repository.empty() && environment.contains("JENKINS_URL"))
    home.repository = value_or(environment, "JOB_NAME");
  if (home.repository.empty()) return home;
  const std::string workspace = first_set(
      environment, {"GITHUB_WORKSPACE", "CI_PROJECT_DIR", "BUILDKITE_BUILD_CHECKOUT_PATH", "WORKSPACE"});
  std::error_code ignored;
  Path top = workspace.empty() ? folder : std::filesystem::weakly_canonical(workspace, ignored);
  while (workspace.empty() && top.has_relative_path() && !is_present(top / ".git")) top = top.parent_path();
  if (!top.has_relative_path()) return home;
  const Path below = folder.lexically_relative(top);
  home.place = *below.begin() == ".." ? folder : below;
  return home;
}

bool is_same_sweep(const SweepIdentity& a, const SweepIdentity& b) {
  if (a.name != b.name || a.owner != b.owner) return false;
  if (a.ledger != 0 || b.ledger != 0) return a.ledger == b.ledger;
  if (a.folder == b.folder || a.folder.empty() || b.folder.empty()) return true;
  return !a.ci.repository.empty() && lowercase(a.ci.repository) == lowercase(b.ci.repository) &&
         is_same_place(a, b);
}

std::vector<SweepIdentity> sweeps_meant(const std::vector<SweepIdentity>& known, const SweepIdentity& asked) {
  std::vector<SweepIdentity> sweeps;
  // An import that has no folder would stand for all of its owner's.
  for (const bool has_folder : {true, false}) {
    for (const SweepIdentity& one : known) {
      const auto is_same = [&](const SweepIdentity& other) { return is_same_sweep(one, other); };
      const bool is_there =
          asked.folder.empty() || is_same_sweep({one.name, one.owner, one.folder, one.ci},
                                                {asked.name, one.owner, asked.folder, asked.ci});
      if (one.folder.empty() != has_folder && is_there && std::none_of(sweeps.begin(), sweeps.end(), is_same))
        sweeps.push_back(one);
    }
  }
  const auto is_others = [&](const SweepIdentity& one) { return one.owner != asked.owner; };
  if (!std::all_of(sweeps.begin(), sweeps.end(), is_others)) std::erase_if(sweeps, is_others);
  const auto has_ledger = [](const SweepIdentity& one) { return one.ledger != 0; };
  if (!std::all_of(sweeps.begin(), sweeps.end(), has_ledger)) std::erase_if(sweeps, has_ledger);
  return sweeps;
}

}  // namespace sweepd
