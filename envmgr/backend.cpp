#include "envmgr/backend.hpp"

namespace sweepd {
namespace {

/// The host as it is.
class NoBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& /*workshop*/, const ProjectFiles& /*project*/) const override {
    return {};
  }
  EnvFacts create_base(Workshop& /*workshop*/, const Lock& /*lock*/, const Path& /*prefix*/) const override {
    return {};
  }
  void describe_activation(const Config& /*config*/, Environment& /*environment*/) const override {}
  [[nodiscard]] LockFile lock_file(const Recipe& /*recipe*/, const Config& /*config*/,
                                   const Lock& /*lock*/) const override {
    return {};
  }
};

}  // namespace

Assembled EnvBackend::install_packages(Workshop& workshop, const Lock& lock,
                                       const Environment& /*environment*/) const {
  return lock.base_key.empty() ? Assembled() : add_packages(workshop, lock);
}

Strings EnvBackend::install_project(Workshop& /*workshop*/, const Lock& /*lock*/,
                                    const Environment& /*environment*/) const {
  return {};
}

void EnvBackend::describe_entry(Workshop& /*workshop*/, const Lock& /*lock*/,
                                Environment& /*environment*/) const {}

EnvFacts EnvBackend::take_stock(Workshop& /*workshop*/, const Environment& /*environment*/) const {
  return {};
}

const EnvBackend& backend_for(const Config& config, const LockedProject& project) {
  if (project.tool == ProjectTool::kPip) return pip_project_backend();
  if (project.tool == ProjectTool::kUv) return uv_project_backend();
  if (project.tool == ProjectTool::kPixi) return pixi_project_backend();
  if (config.backend == Backend::kImage) return image_backend();
  static const NoBackend none;
  return config.backend == Backend::kVenv    ? venv_backend()
         : config.backend == Backend::kConda ? conda_backend()
                                             : none;
}

}  // namespace sweepd
