#include "envmgr/backend.hpp"

namespace sweepd {
namespace {

/// The host as it is.
class NoBackend : public EnvBackend {
 public:
  [[nodiscard]] Lock resolve(Workshop& /*workshop*/) const override { return {}; }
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

const EnvBackend& backend_for(const Config& config) {
  static const NoBackend none;
  return config.backend == Backend::kVenv    ? venv_backend()
         : config.backend == Backend::kConda ? conda_backend()
                                             : none;
}

}  // namespace sweepd
