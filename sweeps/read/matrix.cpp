#include "sweeps/read/matrix.hpp"

#include <cmath>
#include <set>

#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/read/fields.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

using Combination = std::vector<MatrixValue>;

constexpr std::size_t kMaxMatrixKeys = 32;

Json typed_scalar(const YamlNode& node) {
  if (node.quoted) return node.text;
  if (is_one_of(node.text, {"true", "True", "TRUE"})) return true;
  if (is_one_of(node.text, {"false", "False", "FALSE"})) return false;
  if (const auto whole = parse_integer(node.text)) return *whole;
  if (const auto number = parse_number(node.text); number && std::isfinite(*number)) return *number;
  return node.text;
}

MatrixValue matrix_value(const YamlNode& node) {
  if (node.is_null()) return {node.key, "", "null"};
  return {node.key, as_text(node), dump_json(typed_scalar(node))};
}

template <typename Values>
auto* find_value(Values& values, const std::string& key) {
  const auto found = std::find_if(values.begin(), values.end(), [&](const auto& v) { return v.key == key; });
  return found == values.end() ? nullptr : &*found;
}

/// Whether `combination` has `entry`'s values for each of `keys` that the entry names.
bool agrees(const Combination& combination, const Combination& entry, const Strings& keys) {
  return std::all_of(entry.begin(), entry.end(), [&](const MatrixValue& wanted) {
    const MatrixValue* value = find_value(combination, wanted.key);
    return !is_listed(keys, wanted.key) || (value != nullptr && value->text == wanted.text);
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

  MatrixValue checked_value(const YamlNode& node) {
    const auto [first, is_new] = variables_.emplace(variable_suffix(node.key), node.key);
    if (first->second != node.key) {
      reject(node.location, "matrix keys '{}' and '{}' would both be SWEEP_MATRIX_{}; rename one",
             first->second, node.key, first->first);
    }
    if (variables_.size() > kMaxMatrixKeys)
      reject(node.location, "the matrix has more keys than the limit of {}", kMaxMatrixKeys);
    return matrix_value(node);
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
    } else {
      combination.push_back(value);
    }
  }

  void multiply(const YamlNode& axis) {
    Combination values;
    for (const YamlNode& item : as_list(axis, "[small, large]")) values.push_back(checked_value(item));
    if (values.empty()) reject(axis.location, "'{}' lists no values; add one, or remove it", axis.key);
    if (axes_.empty()) combinations_.emplace_back();
    axes_.push_back(axis.key);
    require_room(combinations_.size() * values.size());
    size_ = 0;
    for (const Combination& before : std::exchange(combinations_, {})) {
      for (const MatrixValue& value : values) {
        Combination& grown = combinations_.emplace_back();
        for (const MatrixValue& earlier : before) add(grown, earlier);
        add(grown, value);
      }
    }
  }

  Combination values_of(const YamlNode& entry) {
    Combination values;
    for (const YamlNode& value : as_map(entry)) values.push_back(checked_value(value));
    if (values.empty()) reject(entry.location, "this entry of '{}' is empty; remove it", entry.key);
    return values;
  }

  void exclude(const YamlNode& entry) {
    const Combination values = values_of(entry);
    for (const MatrixValue& value : values) {
      if (is_listed(axes_, value.key)) continue;
      reject(entry.location, "'exclude' names '{}', which is not a key of the matrix; {}", value.key,
             suggest(value.key, axes_));
    }
    std::erase_if(combinations_, [&](const Combination& c) { return agrees(c, values, axes_); });
  }

  // An entry extends every original combination that it does not contradict, or else is a new one.
  void include(const YamlNode& entry, std::size_t originals) {
    const Combination values = values_of(entry);
    bool extended = false;
    for (std::size_t index = 0; index < originals; ++index) {
      if (!agrees(combinations_[index], values, axes_)) continue;
      for (const MatrixValue& value : values) add(combinations_[index], value);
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
