#include "sweeps/read/matrix.hpp"

#include <cmath>
#include <set>

#include "base/json.hpp"
#include "base/secrets/names.hpp"
#include "base/secrets/secrets.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

using Combination = std::vector<MatrixValue>;

constexpr std::size_t kMaxMatrixKeys = 32;
constexpr std::size_t kMaxMatrixMembers = 256;

Json typed_scalar(const YamlNode& node) {
  if (node.quoted) return node.text;
  if (is_one_of(node.text, {"true", "True", "TRUE"})) return true;
  if (is_one_of(node.text, {"false", "False", "FALSE"})) return false;
  if (const auto whole = parse_integer(node.text)) return *whole;
  if (const auto number = parse_number(node.text); number && std::isfinite(*number)) return *number;
  return node.text;
}

Json typed_value(const YamlNode& node) {
  if (node.is_null()) return nullptr;
  if (node.is_scalar()) return typed_scalar(node);
  Json value = node.is_map() ? Json::object() : Json::array();
  for (const YamlNode& child : node.children) {
    if (node.is_map()) {
      value[child.key] = typed_value(child);
    } else {
      value.push_back(typed_value(child));
    }
  }
  return value;
}

/// A mapping goes by its `name`, so that its other members can be edited and its series go on.
std::string name_of_mapping(const YamlNode& mapping) {
  if (const YamlNode* name = mapping.find("name"); name != nullptr && !name->is_null()) return as_text(*name);
  Strings members;
  for (const YamlNode& member : mapping.children)
    members.push_back(member.key + ":" +
                      (member.is_scalar() ? as_text(member) : dump_json(typed_value(member))));
  return join(members, " ");
}

/// At any depth. A member that is itself a mapping or a list also has its JSON as its text.
void add_members(Combination& values, const YamlNode& mapping, const std::string& path) {
  for (const YamlNode& member : mapping.children) {
    const std::string key = path + "." + member.key;
    const std::string json = dump_json(typed_value(member));
    const std::string text = member.is_null() ? "" : member.is_scalar() ? as_text(member) : json;
    if (member.is_scalar() && text.size() >= Secrets::kShortest && names_credential(member.key, text))
      reject(member.key_location,
             "a matrix is stored and shown, so it cannot hold the credential '{}'; put that in 'vars' or "
             "'pass_env'",
             one_line(member.key, 60));
    values.push_back({key, text, json, values.front().key});
    if (member.is_map()) add_members(values, member, key);
  }
}

/// One value, followed by its members if it is a mapping.
Combination matrix_value(const YamlNode& node) {
  if (node.is_null()) return {{node.key, "", "null"}};
  if (!node.is_map()) return {{node.key, as_text(node), dump_json(typed_scalar(node))}};
  if (node.children.empty()) reject(node.location, "this value of '{}' is empty; give it a 'name'", node.key);
  Combination values{{node.key, name_of_mapping(node), dump_json(typed_value(node))}};
  add_members(values, node, node.key);
  return values;
}

template <typename Values>
auto* find_value(Values& values, const std::string& key) {
  const auto found = std::find_if(values.begin(), values.end(), [&](const auto& v) { return v.key == key; });
  return found == values.end() ? nullptr : &*found;
}

/// Whether `combination` has `entry`'s values for each of `keys` that the entry names. Of a mapping, only the
/// members that the entry gives count.
bool agrees(const Combination& combination, const Combination& entry, const Strings& keys) {
  return std::all_of(entry.begin(), entry.end(), [&](const MatrixValue& wanted) {
    if (wanted.json.starts_with('{') ||
        !is_listed(keys, wanted.member_of.empty() ? wanted.key : wanted.member_of))
      return true;
    const MatrixValue* value = find_value(combination, wanted.key);
    return value != nullptr && value->text == wanted.text;
  });
}

class Expansion {
 public:
  Expansion(const YamlNode& matrix, int shards) : matrix_(matrix), shards_(shards) {}

  std::vector<Combination> run() {
    for (const YamlNode& axis : as_map(matrix_)) {
      if (!is_one_of(axis.key, {"include", "exclude"})) multiply(axis);
    }
    for (const YamlNode& entry : adjustments("exclude")) exclude(entry);
    const std::size_t originals = combinations_.size();
    for (const YamlNode& entry : adjustments("include")) include(entry, originals);
    if (combinations_.empty())
      reject(matrix_.location, "the matrix has no combination left to run; add one, or remove the job");
    return std::move(combinations_);
  }

 private:
  [[nodiscard]] std::vector<YamlNode> adjustments(const char* key) const {
    const YamlNode* list = matrix_.find(key);
    if (list == nullptr || list->is_null()) return {};
    if (list->children.size() > kMaxMatrixAdjustments ||
        list->children.size() * combinations_.size() > 50 * kMaxTasks) {
      reject(list->location,
             "'{}' has more entries than the limit of {}, or too many for a matrix this large", key,
             kMaxMatrixAdjustments);
    }
    return as_list(*list, "[{suite: models}]");
  }

  Combination checked_value(const YamlNode& node) {
    Combination values = matrix_value(node);
    for (const MatrixValue& value : values) {
      const auto [first, is_new] = variables_.emplace(variable_suffix(value.key), value.key);
      if (first->second != value.key) {
        reject(node.location, "matrix keys '{}' and '{}' would both be SWEEP_MATRIX_{}; rename one",
               first->second, value.key, first->first);
      }
      if (variables_.size() > kMaxMatrixMembers)
        reject(node.location, "the matrix has more keys and members than the limit of {}", kMaxMatrixMembers);
    }
    keys_.insert(node.key);
    if (keys_.size() > kMaxMatrixKeys)
      reject(node.location, "the matrix has more keys than the limit of {}", kMaxMatrixKeys);
    return values;
  }

  void require_room(std::size_t count) const {
    if (count * static_cast<std::size_t>(shards_) <= kMaxTasks) return;
    reject(matrix_.location, "the matrix makes more tasks than the limit of {} for one run; split the sweep",
           kMaxTasks);
  }

  void add(Combination& combination, const MatrixValue& value) {
    size_ += (value.key.size() + value.text.size() + value.json.size()) * static_cast<Bytes>(shards_);
    if (size_ > kMaxSweepSize)
      reject(matrix_.location, "the matrix expands past the limit of {}; split the sweep",
             format_size(kMaxSweepSize));
    if (MatrixValue* present = find_value(combination, value.key)) {
      *present = value;
      std::erase_if(combination, [&](const MatrixValue& old) { return old.member_of == value.key; });
    } else {
      combination.push_back(value);
    }
  }

  void multiply(const YamlNode& axis) {
    std::vector<Combination> values;
    for (const YamlNode& item : as_list(axis, "[small, large]")) values.push_back(checked_value(item));
    if (values.empty()) reject(axis.location, "'{}' lists no values; add one, or remove it", axis.key);
    if (axes_.empty()) combinations_.emplace_back();
    axes_.push_back(axis.key);
    for (const Combination& value : values) {
      for (const MatrixValue& part : value) keys_of_axes_.insert(part.key);
    }
    require_room(combinations_.size() * values.size());
    size_ = 0;
    for (const Combination& before : std::exchange(combinations_, {})) {
      for (const Combination& value : values) {
        Combination& grown = combinations_.emplace_back();
        for (const MatrixValue& earlier : before) add(grown, earlier);
        for (const MatrixValue& part : value) add(grown, part);
      }
    }
  }

  Combination values_of(const YamlNode& entry) {
    Combination values;
    for (const YamlNode& value : as_map(entry)) append(values, checked_value(value));
    if (values.empty()) reject(entry.location, "this entry of '{}' is empty; remove it", entry.key);
    return values;
  }

  void exclude(const YamlNode& entry) {
    const Combination values = values_of(entry);
    for (const MatrixValue& value : values) {
      if (keys_of_axes_.contains(value.key)) continue;
      reject(entry.location, "'exclude' names '{}', which is not a key of the matrix; {}", value.key,
             suggest(value.key, {keys_of_axes_.begin(), keys_of_axes_.end()}));
    }
    std::erase_if(combinations_, [&](const Combination& c) { return agrees(c, values, axes_); });
  }

  // An entry extends every original combination that it does not contradict, or else is a new one.
  void include(const YamlNode& entry, std::size_t originals) {
    const Combination values = values_of(entry);
    bool extended = false;
    for (std::size_t index = 0; index < originals; ++index) {
      if (!agrees(combinations_[index], values, axes_)) continue;
      for (const MatrixValue& value : values) {
        // What it says of an axis only chooses the combinations, and may be a part of their mapping.
        if (!is_listed(axes_, value.member_of.empty() ? value.key : value.member_of))
          add(combinations_[index], value);
      }
      extended = true;
    }
    if (extended) return;
    require_room(combinations_.size() + 1);
    Combination& fresh = combinations_.emplace_back();
    for (const MatrixValue& value : values) add(fresh, value);
  }

  const YamlNode& matrix_;
  int shards_;
  Strings axes_;
  std::set<std::string> keys_of_axes_;  ///< With those of their members.
  std::set<std::string> keys_;
  StringMap variables_;
  Bytes size_ = 0;
  std::vector<Combination> combinations_;
};

/// PyTorch's test matrices spell shards out, as `shard` and `num_shards` in each entry.
std::optional<Cell> spelt_out_shard(const Combination& values) {
  const MatrixValue* shard = find_value(values, "shard");
  const MatrixValue* count = find_value(values, "num_shards");
  if (shard == nullptr || count == nullptr) return std::nullopt;
  const std::int64_t number = parse_integer(shard->text).value_or(0);
  const std::int64_t total = parse_integer(count->text).value_or(0);
  if (number < 1 || number > total || total > static_cast<std::int64_t>(kMaxTasks)) return std::nullopt;
  return Cell{values, static_cast<int>(number), static_cast<int>(total)};
}

}  // namespace

std::vector<Cell> expand_matrix(const YamlNode* matrix, int shards) {
  const bool has_matrix = matrix != nullptr && !as_map(*matrix).empty();
  const Location where = has_matrix ? matrix->location : Location();
  std::vector<Cell> cells;
  std::set<std::string> names;
  for (const Combination& values :
       has_matrix ? Expansion(*matrix, shards).run() : std::vector<Combination>(1)) {
    if (shards > 1 && find_value(values, "shard") != nullptr) {
      reject(where, "the job has both 'shards' and a matrix key 'shard'; keep one");
    }
    for (int shard = 1; shard <= shards; ++shard) {
      cells.push_back(spelt_out_shard(values).value_or(Cell{values, shard, shards}));
      if (!names.insert(cell_name(cells.back())).second) {
        reject(where, "the matrix gives '{}' twice; remove one", one_line(cell_name(cells.back())));
      }
    }
  }
  return cells;
}

}  // namespace sweepd
