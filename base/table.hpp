#pragma once

#include "base/screen.hpp"
#include "base/types.hpp"

namespace sweepd {

/// Columns, lined up. A cell is shown as plain text, whatever it holds.
class Table {
 public:
  using ToneOfCell = Tone (*)(std::string_view cell);

  explicit Table(Strings headings) : headings_(std::move(headings)) {}

  /// Each of these columns is left out if it is empty. If several rows all have the same in it, that is said
  /// once, below the table. So is a folder that they all begin with, where room is short.
  void say_once(Strings headings) { said_once_ = std::move(headings); }
  void paint(std::string heading, ToneOfCell tone_of_cell);
  /// A note stands once below the table, and its rows have its number.
  void add(Strings cells, const Strings& notes = {});
  [[nodiscard]] bool empty() const { return rows_.empty(); }

  /// No line is wider than the screen, and nothing is cut. A cell that is too long for its column sends the
  /// rest of its row to the next line. Where even that cannot fit, each row is a list of its cells.
  [[nodiscard]] std::string text(const Screen& screen = own_screen()) const;
  [[nodiscard]] std::string markdown() const;

 private:
  struct Arranged {
    std::vector<Strings> rows;  ///< The headings are the first.
    Strings below;
  };

  [[nodiscard]] Arranged arranged() const;
  void add_notes(Arranged& table) const;
  void shorten_names(Arranged& table) const;

  Strings headings_;
  std::vector<Strings> rows_;
  std::vector<Strings> notes_;  ///< By row.
  Strings said_once_;
  std::string painted_heading_;
  ToneOfCell tone_of_cell_ = nullptr;
};

}  // namespace sweepd
