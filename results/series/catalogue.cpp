#include "results/series/catalogue.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/names.hpp"
#include "base/text.hpp"
#include "results/identity/metric_names.hpp"
#include "results/identity/work.hpp"

namespace sweepd {
namespace {

Better opposite(Better better) {
  if (better == Better::kUnknown) return better;
  return better == Better::kLower ? Better::kHigher : Better::kLower;
}

/// The nearest of some candidates, unless another is as near.
class Nearest {
 public:
  void offer(std::size_t candidate, double distance) {
    if (distance <= distance_) only_ = distance < distance_ ? std::optional(candidate) : std::nullopt;
    distance_ = std::min(distance_, distance);
  }
  [[nodiscard]] std::optional<std::size_t> only() const { return only_; }

 private:
  double distance_ = INFINITY;
  std::optional<std::size_t> only_;
};

/// The positions of those that are each other's nearest.
std::vector<std::pair<std::size_t, std::size_t>> mutual_matches(const std::vector<const Label*>& newcomers,
                                                                const std::vector<const Label*>& absent) {
  constexpr std::size_t kMostPairsTried = 100'000;
  if (newcomers.size() * absent.size() > kMostPairsTried) return {};
  std::vector<Nearest> of_newcomers(newcomers.size());
  std::vector<Nearest> of_absent(absent.size());
  for (std::size_t one = 0; one < newcomers.size(); ++one) {
    for (std::size_t other = 0; other < absent.size(); ++other) {
      const std::optional<double> distance = distance_between(*newcomers[one], *absent[other]);
      if (!distance) continue;
      of_newcomers[one].offer(other, *distance);
      of_absent[other].offer(one, *distance);
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> matches;
  for (std::size_t one = 0; one < newcomers.size(); ++one) {
    const std::optional<std::size_t> other = of_newcomers[one].only();
    if (other && of_absent[*other].only() == one) matches.emplace_back(one, *other);
  }
  return matches;
}

}  // namespace

const SeriesName& Catalogue::Entry::label() const { return *name; }

Catalogue::Entry Catalogue::enter(const StoredSeries& stored, const SeriesRules& rules) {
  const Series& series = stored.series;
  Entry entry{.settings = settings_with_work(stored), .unit = series.unit, .better = series.better};
  const MetricRule rule = rule_for(rules.metrics, series.benchmark, series.metric);
  if (entry.unit.empty() && rule.unit) {
    entry.unit = *rule.unit;
  } else if (!has_facts(stored.settings) || !StoredSettings(stored.settings).facts.contains(kStatedUnit)) {
    entry.unit = meant_unit(series.benchmark, series.metric, series.unit);
  }
  const std::string meant = entry.unit;
  if (entry.unit.empty()) entry.unit = series.unit;
  entry.scale = parse_unit(entry.unit);
  // The direction is no part of a family, since a `metrics` line or a new release may correct it.
  const Better better = entry.scale.is_inverse ? opposite(entry.better) : entry.better;
  SeriesKey named = series.key();
  named.variant = stored.varied;
  const std::string exact = join({named.text(), entry.scale.dimension, std::string(name_of(better))}, "\n");
  entry.name = &names_.try_emplace(exact, stored, meant, rules.rename).first->second;
  return entry;
}

// What one launch gives under two names is two things, however alike the names are.
std::vector<Catalogue::Member> Catalogue::members_of(const std::vector<Name*>& names, const Side& side) {
  std::vector<Member> families;
  std::unordered_map<std::string_view, std::size_t> positions;
  for (Name* name : names) {
    const auto [position, is_new] = positions.try_emplace(name->family, families.size());
    if (is_new) families.emplace_back();
    families[position->second].names.push_back(name);
  }
  if (families.size() == names.size()) return families;

  for (const Entries& launch : side.launches()) {
    std::unordered_map<std::string_view, const Name*> first;
    for (const Entry* entry : launch) {
      const std::string& family = entry->name->family;
      if (first.try_emplace(family, entry->name).first->second != entry->name && positions.contains(family))
        families[positions.at(family)].is_split = true;
    }
  }
  std::vector<Member> members;
  for (const Member& family : families) {
    std::set<std::size_t> indexes;
    std::set<std::string> lengths;
    for (const Name* name : family.names) {
      if (name->index) indexes.insert(name->index.value_or(0));
      lengths.insert(stored_length(*name));
    }
    if (!family.is_split && indexes.size() < 2 && are_one_length(lengths)) {
      members.push_back(family);
      continue;
    }
    for (Name* name : family.names) members.push_back({{name}, true});
  }
  return members;
}

void Catalogue::visit(Place& place, const std::vector<Name*>& names) const {
  if (place.run != run_) {
    place.earlier_run = std::exchange(place.run, run_);
    place.earlier_models = std::exchange(place.models, 0);
  }
  std::set<std::string_view> models;
  for (const Name* name : names) {
    if (name->is_model) models.insert(name->benchmark);
  }
  place.models = std::max(place.models, models.size());
}

/// As on most nights: each name has a series, and no two the same.
bool Catalogue::claim_all(const std::vector<Name*>& names) {
  return std::ranges::all_of(names, [&](const Name* name) {
    return name->index && std::exchange(known_[*name->index].side, side_) != side_;
  });
}

void Catalogue::claim(Member& member, std::optional<std::size_t> index) {
  if (!member.index && index && std::exchange(known_[*index].side, side_) != side_) member.index = index;
}

void Catalogue::assume_unit(std::size_t index, const Name& newcomer) {
  Known& known = known_[index];
  if (known.bearer->dimension == newcomer.dimension) return;
  const Name& stating = newcomer.lacks_unit && known.bearer->stated_unit ? *known.bearer : newcomer;
  const std::string stated = stating.stated_unit.value_or("");
  known.assumed = parse_unit(stated);
  // The values that it has had so far stay as they are.
  if (known.unit.value_or(Unit()).dimension == known.assumed.dimension) return;
  known.unit = known.assumed;
  series_[index].unit = stated;
}

void Catalogue::adopt(std::vector<Member>& members, const Place& place) {
  const bool has_one_model = place.models == 1 && place.earlier_models <= 1;
  const auto kin_of = [&](const Name& name) {
    return (name.is_model && has_one_model ? "" : name.benchmark) + "\n" + name.metric;
  };
  struct Kin {
    std::vector<Member*> newcomers;
    std::vector<std::size_t> absent;
  };
  std::map<std::string, Kin> kins;
  for (Member& member : members) {
    if (!member.index) kins[kin_of(*member.names.front())].newcomers.push_back(&member);
  }
  for (const std::size_t index : place.series) {
    const Known& known = known_[index];
    if (known.side != side_ && known.run >= place.earlier_run)
      kins[kin_of(*known.bearer)].absent.push_back(index);
  }
  for (const auto& [name, kin] : kins) {
    std::vector<const Label*> newcomers;
    std::vector<const Label*> absent;
    newcomers.reserve(kin.newcomers.size());
    absent.reserve(kin.absent.size());
    for (const Member* member : kin.newcomers) newcomers.push_back(member->names.front());
    for (const std::size_t index : kin.absent) absent.push_back(known_[index].bearer);
    for (const auto& [one, other] : mutual_matches(newcomers, absent)) {
      claim(*kin.newcomers[one], kin.absent[other]);
      assume_unit(kin.absent[other], *kin.newcomers[one]->names.front());
    }
  }
}

void Catalogue::claim_known(std::vector<Member>& members) {
  for (const bool only_bearers : {true, false}) {
    for (Member& member : members) {
      for (const Name* name : member.names) {
        if (name->index && (!only_bearers || known_[*name->index].bearer == name)) claim(member, name->index);
      }
    }
  }
  for (Member& member : members) {
    const auto family = families_.find(member.names.front()->family);
    if (!member.is_split && family != families_.end()) claim(member, family->second);
  }
}

void Catalogue::settle(const std::vector<Name*>& names, const Side& side) {
  std::vector<Member> members = members_of(names, side);
  claim_known(members);
  Place& place = places_[side.place];
  if (!place.series.empty() &&
      !std::ranges::all_of(members, [](const Member& member) { return member.index.has_value(); }))
    adopt(members, place);

  for (Member& member : members) {
    const std::size_t index = member.index.value_or(series_.size());
    if (!member.index) {
      place.series.push_back(index);
      series_.emplace_back().place = side.place;
      known_.push_back({.bearer = member.names.front(), .side = side_});
    }
    for (Name* name : member.names) name->index = index;
    Name& first = *member.names.front();
    if (member.is_split) {
      // Then only the names that the harness gave tell them apart.
      first.shown = first.given;
      families_.erase(first.family);
    } else {
      families_[first.family] = index;
    }
  }
}

// The latest run names a series. Within it the latest date does, whichever config happened to run first.
void Catalogue::complete(Entry& entry, const Side& side) {
  const Name& name = *entry.name;
  entry.index = name.index.value_or(0);
  Known& known = known_[entry.index];
  Series& series = series_[entry.index];
  if (!known.unit) {
    series.unit = entry.scale.dimension == "s" ? "s" : entry.unit;
    known.unit = known.assumed = parse_unit(series.unit);
  }
  const bool is_assumed = entry.scale.dimension != known.unit->dimension;
  entry.conversion = Conversion(is_assumed ? known.assumed : entry.scale, *known.unit);

  const bool is_first = std::exchange(known.run, run_) != run_;
  if (is_first) known.bearer = &name;
  if (is_first && series.matrix != side.matrix) series.matrix = side.matrix;
  if ((is_first || (known.namer != &name && name.shown > series.key())) &&
      std::exchange(known.namer, &name) != &name)
    static_cast<SeriesKey&>(series) = name.shown;
  if (entry.better != Better::kUnknown || (is_first && !is_assumed))
    series.better = entry.conversion.inverts() ? opposite(entry.better) : entry.better;
}

void Catalogue::line_up(const Side& side) {
  if (side.entries.empty()) return;
  ++side_;
  std::vector<Name*> names;
  for (const Entry* entry : side.entries) {
    if (std::exchange(entry->name->side, side_) != side_) names.push_back(entry->name);
  }
  visit(places_[side.place], names);
  if (!claim_all(names)) {
    ++side_;  // That takes back the claims so far.
    settle(names, side);
  }
  for (Entry* entry : side.entries) complete(*entry, side);
}

}  // namespace sweepd
