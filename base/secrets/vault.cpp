#include "base/secrets/vault.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/secrets/masker.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/shapes.hpp"
#include "base/text.hpp"

namespace sweepd {

std::string Vault::keep(std::string masked, std::size_t mask_start, const std::string& original) {
  while (originals_.emplace(masked, original).first->second != original) masked.insert(mask_start, "*");
  return masked;
}

std::string Vault::mask(std::string_view text) {
  if (!has_shape_of_secret(text)) return std::string(text);
  std::string result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); at = std::max(at + 1, copied)) {
    const Shape shape = shape_at(text, at);
    if (shape.size == 0) continue;
    std::size_t start = shape.start;
    std::size_t end = shape.start + shape.size;
    std::string masked = numbered_mask(text, shape);
    if (text[at] == ':') {
      for (start = at; start > copied && is_letter(text[start - 1]);) --start;
      const std::size_t host_end = std::min(text.find_first_of("/ \t\r\n\"'", end), text.size());
      masked =
          formatted("{}****{}", text.substr(start, shape.start - start), text.substr(end, host_end - end));
      end = host_end;
    }
    result += text.substr(copied, start - copied);
    result += keep(masked, shape.start - start, std::string(text.substr(start, end - start)));
    copied = end;
  }
  return result.append(text.substr(copied));
}

std::string Vault::mask_variable(const std::string& name, const std::string& value) {
  if (value.size() < Secrets::kShortest || !names_credential(name, value)) return mask(value);
  return keep(numbered_mask(name + numbered_mask(value, kDigitsOfPassword)), 0, value);
}

std::string Vault::mask_known(std::string text) const {
  for (const auto& [masked, original] : originals_) text = replace_all(text, original, masked);
  return text;
}

std::string Vault::unmask(std::string text) const {
  if (!contains(text, kMask)) return text;
  // The longest first, so that `host:8080` is tried before its prefix `host`.
  std::vector<std::pair<std::string, std::string>> entries(originals_.begin(), originals_.end());
  std::ranges::stable_sort(entries, std::greater(), [](const auto& entry) { return entry.first.size(); });
  for (const auto& [masked, original] : entries) text = replace_all(text, masked, original);
  return text;
}

std::string without_passwords(std::string_view text) { return Vault().mask(text); }

}  // namespace sweepd
