#pragma once

#include <bitset>
#include <string_view>

#include "base/secrets/secrets.hpp"

namespace sweepd {

/// Replaces a run's secrets, however they are quoted, and anything that has the shape of a secret. Mask a
/// text before it is cut short: a part of a secret is not recognised.
class Masker {
 public:
  enum class Use {
    kMessages,  ///< Every secret becomes `***`.
    kResults,   ///< Different secrets get different masks, and plain settings stay.
  };
  explicit Masker(const Secrets& secrets = {}, Use use = Use::kMessages);

  [[nodiscard]] std::string mask(std::string_view text) const;
  [[nodiscard]] bool finds_any(std::string_view text) const;

  /// From now on it looks only for the secrets that it was told of.
  void ignore_shapes() { finds_shapes_ = false; }
  /// Takes in more secrets, also in the middle of a stream.
  void learn(const Secrets& secrets);
  /// For a stream, wherever it is cut into pieces. Holds back an ending that may be the start of a secret.
  std::string feed(std::string_view piece);
  std::string finish();
  /// Whether the stream has had a secret so far.
  [[nodiscard]] bool has_masked() const { return has_masked_; }

 private:
  struct Spelling {
    std::string text;
    std::string mask;
    bool is_number = false;
  };
  struct Find {
    std::size_t start = 0;
    std::size_t size = 0;  ///< 0 if there is nothing to mask; then all before `start` is clean.
    std::string mask;
  };

  // These two give nothing if the search is to go on, and an empty find if it must wait for more text.
  [[nodiscard]] std::optional<Find> known_at(std::string_view text, std::size_t at, bool is_whole) const;
  [[nodiscard]] std::optional<Find> look_at(std::string_view text, std::size_t at, bool is_whole) const;
  [[nodiscard]] std::size_t next_opening(std::string_view text, std::size_t at) const;
  [[nodiscard]] Find find(std::string_view text, std::size_t from, bool is_whole) const;
  /// Moves `from` to the end of what it returns the masked form of.
  std::string mask_from(std::string_view text, std::size_t& from, bool is_whole) const;
  std::string release(bool is_whole);
  void note_opening(std::string_view text);

  Use use_;
  bool finds_shapes_ = true;
  std::vector<Spelling> spellings_;  ///< The longest first.
  /// For each pair of bytes, a bit for each kind of third byte with which a closer look is worth it.
  std::vector<std::uint8_t> openings_ = std::vector<std::uint8_t>(1 << 16);
  std::bitset<1 << 8> first_bytes_;
  std::string held_;         ///< With a little of what came before it.
  std::size_t context_ = 0;  ///< How much that is.
  bool has_masked_ = false;
};

/// Whether a password or a token can be seen in it.
bool has_shape_of_secret(std::string_view text);

}  // namespace sweepd
