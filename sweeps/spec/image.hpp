#pragma once

#include <optional>

#include "base/types.hpp"

// Container images, and how a command gets into one.
namespace sweepd {

struct Mount {
  Path source;
  Path target;
  bool is_read_only = false;
};
SWEEPD_DECLARE_JSON(Mount);

/// `docker://USER:PASSWORD@REGISTRY/REPOSITORY:TAG@DIGEST`, with Docker's defaults.
struct RegistryImage {
  std::string login;  ///< "user:password"
  std::string registry;
  std::string repository;
  std::string tag;
  std::string digest;

  [[nodiscard]] bool is_on_loopback() const;
};

/// Nothing for a file, or for a name that no registry would take.
std::optional<RegistryImage> registry_image(std::string_view name);
/// Of `FILE.sif`, `oci-archive:FILE` or `docker-archive:FILE`. Empty for anything else.
Path image_file(std::string_view name);

struct ImageEntry {
  Path apptainer;
  Path root;  ///< The image, unpacked.
  std::vector<Mount> mounts;
  Strings withheld;  ///< Variables whose values make sense only on the host.

  /// Makes a command run in the image. `temp` is its /tmp, and holds its empty home.
  void enter(Strings& argv, Variables& variables, const Path& workdir, const Path& temp) const;
};
SWEEPD_DECLARE_JSON(ImageEntry);

/// What Apptainer itself is run with, out of these. It needs the tools that were installed beside it.
Variables apptainer_variables(const Path& apptainer, const Variables& variables);

}  // namespace sweepd
