#include "daemon/bundle/receiving.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace sweepd {

void blaming_parts_of(const std::string& origin, const std::function<void()>& store) {
  try {
    store();
  } catch (const std::exception& error) {
    const bool is_ours = dynamic_cast<const Error*>(&error) != nullptr;
    if (is_ours && fault_of(error) != Fault::kInput) throw;
    reject({origin}, "was not written by sweepd, or was edited ({})", one_line(error.what(), 200));
  }
}

}  // namespace sweepd
