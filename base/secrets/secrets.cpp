#include "base/secrets/secrets.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "base/secrets/masker.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/shapes.hpp"
#include "base/text.hpp"

namespace sweepd {

void Secrets::add(const std::string& value, std::string_view label) {
  if (value.size() < kShortest || !value_or(masks_, value).empty()) return;
  std::string mask = numbered_mask(label);
  while (std::ranges::any_of(masks_, [&](const auto& entry) { return entry.second == mask; }))
    mask = numbered_mask(mask);
  masks_[value] = mask;
}

void Secrets::add_variable(const std::string& name, const std::string& value) {
  if (names_credential(name, value)) add(value, name);
  if (!has_shape_of_secret(value)) return;
  Vault within;
  within.mask(value);
  add(within);
}

void Secrets::add_passed(const std::string& name, const std::string& value) {
  add_variable(name, value);
  // Its value may be what tells one series from another, in this run or over many.
  if (!is_plain_setting(name, value)) add(value, value);
  if (value.size() >= kShortest) masks_.emplace(value, "");
}

void Secrets::add(const Vault& vault) {
  for (const auto& [masked, original] : vault.saved()) {
    if (!contains(masked, "://")) {
      add(original, masked);
    } else if (const Shape password = shape_at(original, original.find("://")); password.size > 0) {
      add(original.substr(password.start, password.size), masked);
    }
  }
}

void Secrets::add(const Secrets& others) {
  for (const auto& [value, mask] : others.masks_) {
    if (value_or(masks_, value).empty()) masks_[value] = mask;
  }
}

Secrets Secrets::only(const std::string& value) const {
  Secrets one;
  one.masks_[value] = masks_.at(value);
  return one;
}

Secrets secrets_in(const Variables& variables) {
  Secrets secrets;
  for (const auto& [name, value] : variables) secrets.add_variable(name, value);
  return secrets;
}

void to_json(Json& json, const Secrets& secrets) {
  json = Json::array();
  for (const auto& [value, mask] : secrets.masks())
    json.push_back(mask.empty() ? Json(value) : Json::array({value, mask}));
}

void from_json(const Json& json, Secrets& secrets) {
  for (const Json& entry : json) {
    const bool has_mask = entry.is_array();
    secrets.masks_[(has_mask ? entry.at(0) : entry).get<std::string>()] =
        has_mask ? entry.at(1).get<std::string>() : "";
  }
}

}  // namespace sweepd
