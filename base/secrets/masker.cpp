#include "base/secrets/masker.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "base/json.hpp"
#include "base/secrets/shapes.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

std::uint16_t pair_at(std::string_view text, std::size_t at) {
  std::uint16_t pair = 0;
  std::memcpy(&pair, text.data() + at, sizeof pair);
  return pair;
}

constexpr std::uint8_t kAnyByte = 0xff;
std::uint8_t bit_of(char byte) { return static_cast<std::uint8_t>(1U << (byte & 7)); }

std::string as_in_json(const std::string& value, bool is_ascii) {
  const std::string quoted = Json(value).dump(-1, ' ', is_ascii, Json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

/// The ways in which programs write a value into JSON, URLs, XML, CSV, YAML and shell commands.
std::set<std::string> spellings_of(const std::string& value) {
  constexpr std::size_t kShortestLine = 12;
  const std::string json = as_in_json(value, true);
  const std::string xml =
      replace_all(replace_all(replace_all(value, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
  std::set<std::string> all{value,
                            std::string(trim(value)),
                            json,
                            as_in_json(value, false),
                            as_in_json(json, true),
                            replace_all(json, "/", "\\/"),
                            url_encoded(value),
                            url_encoded(value, "/"),
                            url_decoded(value),
                            xml,
                            replace_all(xml, "\"", "&quot;"),
                            replace_all(value, "\"", "\"\""),
                            replace_all(value, "'", "''"),
                            replace_all(value, "'", R"('\'')")};
  for (const std::string& line : split(value, '\n')) {
    if (trim(line).size() >= kShortestLine) all.emplace(trim(line));
  }
  std::erase_if(all, [](const std::string& text) { return text.size() < Secrets::kShortest; });
  return all;
}

bool is_within_number(std::string_view text, std::size_t start, std::size_t end) {
  const bool goes_on =
      end < text.size() &&
      (is_digit(text[end]) || (text[end] == '.' && end + 1 < text.size() && is_digit(text[end + 1])));
  return goes_on || (start > 0 && (is_digit(text[start - 1]) || text[start - 1] == '.'));
}

}  // namespace

Masker::Masker(const Secrets& secrets, Use use) : use_(use) {
  for (const std::string& opening : shape_openings()) note_opening(opening);
  learn(secrets);
}

void Masker::note_opening(std::string_view text) {
  openings_[pair_at(text, 0)] |= text.size() > 2 ? bit_of(text[2]) : kAnyByte;
  first_bytes_.set(static_cast<unsigned char>(text.front()));
}

void Masker::learn(const Secrets& secrets) {
  for (const auto& [value, mask] : secrets.masks()) {
    if (use_ == Use::kResults && mask.empty()) continue;
    for (const std::string& text : spellings_of(value)) {
      spellings_.push_back(
          {text, use_ == Use::kResults ? mask : std::string(kMask), std::ranges::all_of(text, is_digit)});
      note_opening(text);
    }
  }
  std::ranges::stable_sort(spellings_, std::greater(), [](const Spelling& one) { return one.text.size(); });
}

std::optional<Masker::Find> Masker::known_at(std::string_view text, std::size_t at, bool is_whole) const {
  const std::string_view rest = text.substr(at);
  for (const Spelling& known : spellings_) {
    const std::size_t needed = known.text.size() + (known.is_number ? 2 : 0);
    if (!is_whole && rest.size() < needed && known.text.starts_with(rest.substr(0, known.text.size())))
      return Find{at};
    if (rest.starts_with(known.text) &&
        !(known.is_number && is_within_number(text, at, at + known.text.size())))
      return Find{at, known.text.size(), known.mask};
  }
  return std::nullopt;
}

std::optional<Masker::Find> Masker::look_at(std::string_view text, std::size_t at, bool is_whole) const {
  Find undecided{at};
  const Shape shape = finds_shapes_ ? shape_at(text, at) : Shape();
  std::optional<Find> known = known_at(text, at, is_whole);
  if (!is_whole && shape.is_cut_off) return undecided;
  if (shape.size == 0 || (known && at + known->size >= shape.start + shape.size)) return known;
  const std::optional<Find> own = known_at(text, shape.start, is_whole);
  if ((known && known->size == 0) || (own && own->size == 0)) return undecided;
  const std::string unknown = use_ == Use::kResults ? numbered_mask(text, shape) : std::string(kMask);
  const Find secret = own && own->size >= shape.size ? *own : Find{shape.start, shape.size, unknown};
  // What leads up to it, such as a URL's user, may be another secret.
  return Find{at, shape.start - at + secret.size, mask(text.substr(at, shape.start - at)) + secret.mask};
}

// All that a job prints passes here, so it looks at many places for each branch.
std::size_t Masker::next_opening(std::string_view text, std::size_t at) const {
  constexpr std::size_t kAtOnce = 8;
  const std::uint8_t* thirds = openings_.data();
  for (; at + kAtOnce + 1 < text.size(); at += kAtOnce) {
    std::uint8_t any = 0;
#pragma GCC unroll 8
    for (std::size_t step = 0; step < kAtOnce; ++step) any |= thirds[pair_at(text, at + step)];
    if (any == 0) continue;
#pragma GCC unroll 8
    for (std::size_t place = at; place < at + kAtOnce; ++place) {
      if ((thirds[pair_at(text, place)] & bit_of(text[place + 2])) != 0) return place;
    }
  }
  while (at + 1 < text.size() && thirds[pair_at(text, at)] == 0) ++at;
  return at;
}

Masker::Find Masker::find(std::string_view text, std::size_t from, bool is_whole) const {
  for (std::size_t at = next_opening(text, from); at + 1 < text.size(); at = next_opening(text, at + 1)) {
    if (auto found = look_at(text, at, is_whole)) return std::move(*found);
  }
  const bool may_open =
      !is_whole && from < text.size() && first_bytes_[static_cast<unsigned char>(text.back())];
  return {text.size() - (may_open ? 1 : 0)};
}

std::string Masker::mask_from(std::string_view text, std::size_t& from, bool is_whole) const {
  for (std::string masked;;) {
    const Find next = find(text, from, is_whole);
    masked.append(text.substr(from, next.start - from)).append(next.mask);
    from = next.start + next.size;
    if (next.size == 0) return masked;
  }
}

std::string Masker::mask(std::string_view text) const {
  std::size_t from = 0;
  return mask_from(text, from, true);
}

bool Masker::finds_any(std::string_view text) const { return find(text, 0, true).size > 0; }

std::string Masker::release(bool is_whole) {
  std::size_t end = context_;
  std::string masked = mask_from(held_, end, is_whole);
  has_masked_ = has_masked_ || masked != std::string_view(held_).substr(context_, end - context_);
  context_ = std::min(end, kShapeContext);
  held_.erase(0, end - context_);
  return masked;
}

std::string Masker::feed(std::string_view piece) {
  held_ += piece;
  return release(false);
}

std::string Masker::finish() { return release(true); }

bool has_shape_of_secret(std::string_view text) {
  static const Masker of_shapes;
  return of_shapes.finds_any(text);
}

}  // namespace sweepd
