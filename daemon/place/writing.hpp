#pragma once

#include "daemon/place/messages.hpp"

namespace sweepd {

Strings keep_bundle(const KeepBundle& request);
Nothing add_entry(const AddEntry& request);

}  // namespace sweepd
