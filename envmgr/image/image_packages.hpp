#pragma once

#include "envmgr/workshop.hpp"

// A config's pip requirements, which go into a folder beside its image.
namespace sweepd {

/// Adds to the image's lock what pip would install on top of what the image has.
Lock resolve_on_image(Workshop& workshop, const Lock& image);

void install_beside_image(Workshop& workshop, const Lock& lock, const Path& folder);

}  // namespace sweepd
