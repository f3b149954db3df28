#include "daemon/api/tones.hpp"

#include "base/text.hpp"

namespace sweepd {

Tone tone_of(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of(" ,:"));
  if (is_one_of(word, {"passed", "improved", "met", "winner", "best", "recovered"})) return Tone::kGood;
  if (is_one_of(word, {"failed", "regressed", "missing", "different", "missed", "open", "confirmed",
                       "timed-out", "env-failed", "bad-output", "lost"}))
    return Tone::kBad;
  if (is_one_of(word, {"undecided", "inconclusive", "unstable", "unknown", "disturbed"})) return Tone::kDoubt;
  return Tone::kNone;
}

}  // namespace sweepd
