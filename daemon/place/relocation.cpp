#include "daemon/place/relocation.hpp"

#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_in_file_name(char c) { return is_alphanumeric(c) || contains("._-", {&c, 1}); }

}  // namespace

Relocation::Relocation(const Recipe& there, const Recipe& here) {
  folders_[there.sweep_dir] = here.sweep_dir;
  for (const Checkout& checkout : there.checkouts) {
    const auto same = std::ranges::find(here.checkouts, checkout.name, &Checkout::name);
    if (same != here.checkouts.end()) folders_[checkout.repo] = same->repo;
  }
  std::erase_if(folders_,
                [](const auto& entry) { return entry.first.size() < 2 || !entry.first.starts_with('/'); });
}

std::string Relocation::moved(const std::string& text) const {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const auto starts_here = [&](const auto& entry) {
      const std::size_t end = at + entry.first.size();
      return text.compare(at, entry.first.size(), entry.first) == 0 &&
             (at == 0 || !is_in_file_name(text[at - 1])) &&
             (end == text.size() || !is_in_file_name(text[end]));
    };
    const auto folder = text[at] == '/' ? std::ranges::find_if(folders_, starts_here) : folders_.end();
    if (folder == folders_.end()) {
      result += text[at++];
    } else {
      result += folder->second;
      at += folder->first.size();
    }
  }
  return result;
}

void Relocation::apply(Json& value) const {
  if (value.is_string()) {
    value = moved(value.get<std::string>());
  } else if (value.is_array()) {
    for (Json& item : value) apply(item);
  } else if (value.is_object()) {
    Json object = Json::object();
    for (const auto& item : value.items()) apply(object[moved(item.key())] = item.value());
    value = std::move(object);
  }
}

}  // namespace sweepd
