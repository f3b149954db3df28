#pragma once

#include <functional>
#include <unordered_map>

#include "results/series/label.hpp"
#include "results/series/units.hpp"

namespace sweepd {

/// Decides which stored figures are of one series. A *side* is what one config gave in one job and cell of a
/// run.
///
/// A name that an earlier side had keeps its series. A new one joins the series of its family. Failing that,
/// it takes over a series that its side lacks, if the two can only be each other: after a change of the only
/// model, or where one side says less of its settings or its unit.
class Catalogue {
  struct Name;

 public:
  /// One stored series, with the settings that it had.
  struct Entry {
    Name* name = nullptr;
    std::string settings;
    std::string unit;
    Unit scale;
    Better better = Better::kLower;
    // These two hold for the side that was last lined up.
    std::size_t index = 0;
    Conversion conversion;  ///< To the unit of that series.

    [[nodiscard]] const SeriesName& label() const;
  };
  using Entries = std::vector<Entry*>;

  struct Side {
    std::size_t place = 0;
    std::string matrix;
    Entries entries;  ///< Each may be there several times.
    /// The same, launch by launch. It is asked for only where that matters.
    std::function<std::vector<Entries>()> launches;
  };

  Entry enter(const StoredSeries& stored, const SeriesRules& rules);

  /// Take older runs first: the latest says what a series is called.
  void begin_run() { ++run_; }
  /// Take a run's baseline first: a series keeps the first unit that it had.
  void line_up(const Side& side);

  [[nodiscard]] const std::vector<Series>& series() const { return series_; }

 private:
  struct Name : Label {
    using Label::Label;
    std::optional<std::size_t> index;
    std::size_t side = 0;  ///< The last that had it.
  };
  /// Names that one side uses for one thing.
  struct Member {
    std::vector<Name*> names;
    bool is_split = false;  ///< Its family stands for several things.
    std::optional<std::size_t> index;
  };
  /// What is kept beside each series.
  struct Known {
    const Name* bearer = nullptr;  ///< It keeps the series, should two of its names meet on one side.
    const Name* namer = nullptr;
    std::optional<Unit> unit;  ///< Nothing until it has an entry.
    Unit assumed;              ///< For the entries that lack one.
    std::size_t side = 0;      ///< The last that had it, as is the run.
    std::size_t run = 0;
  };
  struct Place {
    std::vector<std::size_t> series;
    // The last two runs that gave it any figures, and the most models that a side of each had.
    std::size_t run = 0;
    std::size_t earlier_run = 0;
    std::size_t models = 0;
    std::size_t earlier_models = 0;
  };

  static std::vector<Member> members_of(const std::vector<Name*>& names, const Side& side);
  void visit(Place& place, const std::vector<Name*>& names) const;
  bool claim_all(const std::vector<Name*>& names);
  void claim(Member& member, std::optional<std::size_t> index);
  void claim_known(std::vector<Member>& members);
  void adopt(std::vector<Member>& members, const Place& place);
  void assume_unit(std::size_t index, const Name& newcomer);
  void settle(const std::vector<Name*>& names, const Side& side);
  void complete(Entry& entry, const Side& side);

  std::unordered_map<std::string, Name> names_;
  std::unordered_map<std::string, std::size_t> families_;
  std::map<std::size_t, Place> places_;
  std::vector<Series> series_;
  std::vector<Known> known_;
  std::size_t run_ = 0;
  std::size_t side_ = 0;
};

}  // namespace sweepd
