#include "sweeps/read/yaml.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <yaml-cpp/emitter.h>
#include <algorithm>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "base/units.hpp"
#include "sweeps/spec/limits.hpp"

namespace sweepd {
namespace {

/// Builds the tree from parser events, because yaml-cpp's own accepts duplicate keys and unbounded aliases.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string file) : file_(std::move(file)) { root_.location = {file_}; }
  YamlNode take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { finish(start(mark), anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) reject(at(mark), "an alias cannot stand inside the value that it names");
    count_copy(found->second, open_.size(), at(mark));
    finish(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (!is_one_of(tag, {"?", "!"}) && !tag.starts_with("tag:yaml.org")) {
      reject(at(mark), "YAML reads '{}' as a tag; put the value in quotes", one_line(tag));
    }
    if (value.find('\0') != std::string::npos) reject(at(mark), "a value cannot hold a NUL character");
    YamlNode node = start(mark, YamlNode::Kind::kScalar);
    node.text = value;
    node.quoted = tag == "!" || tag.ends_with(":str");
    finish(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(mark, YamlNode::Kind::kList), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(mark, YamlNode::Kind::kMap), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;
    std::map<std::string, int> key_lines;
    std::vector<YamlNode> inherited;
  };

  [[nodiscard]] Location at(const YAML::Mark& mark) const { return {file_, mark.line + 1}; }

  YamlNode start(const YAML::Mark& mark, YamlNode::Kind kind = YamlNode::Kind::kNull) {
    YamlNode node{.kind = kind, .location = at(mark)};
    count_copy(node, open_.size(), node.location);
    return node;
  }

  void count_copy(const YamlNode& node, std::size_t depth, const Location& where) {
    if (depth > kMaxYamlDepth) reject(where, "nested deeper than the limit of {} levels", kMaxYamlDepth);
    size_ += node.text.size() + node.key.size();
    if (++nodes_ > kMaxYamlNodes || size_ > kMaxYamlExpandedSize) {
      reject(where, "with aliases expanded, this passes the limit of {} values or {}", kMaxYamlNodes,
             format_size(kMaxYamlExpandedSize));
    }
    for (const YamlNode& child : node.children) count_copy(child, depth + 1, where);
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (YamlNode& entry : done.inherited) {
      if (done.key_lines.emplace(entry.key, 0).second) done.node.children.push_back(std::move(entry));
    }
    finish(std::move(done.node), done.anchor);
  }

  void finish(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count_copy(node, 0, node.location);
      anchors_[anchor] = node;
    }
    if (open_.empty()) return set_root(std::move(node));
    Open& parent = open_.back();
    if (parent.node.is_list()) return parent.node.children.push_back(std::move(node));
    if (parent.key) return add_entry(parent, *std::exchange(parent.key, std::nullopt), std::move(node));
    if (!node.is_scalar())
      reject(node.location, "a key must be plain text; put quotes round a value that starts with a brace");
    parent.key = std::move(node);
  }

  void set_root(YamlNode node) {
    if (node.is_null()) return;
    if (!root_.is_null())
      reject(node.location, "a second YAML document starts here; remove the '---' before it");
    root_ = std::move(node);
  }

  static void add_entry(Open& parent, const YamlNode& key, YamlNode value) {
    if (key.text == "<<" && !key.quoted) {
      for (const YamlNode& map : value.is_list() ? value.children : std::vector{value}) {
        if (!map.is_map()) reject(key.location, "'<<' takes a mapping, or a list of them");
        append(parent.inherited, map.children);
      }
      return;
    }
    const auto [first, is_new] = parent.key_lines.emplace(key.text, key.location.line);
    if (!is_new) {
      reject(key.location, "duplicate key '{}', first given on line {}; remove one", one_line(key.text),
             first->second);
    }
    value.key = key.text;
    value.key_location = key.location;
    if (value.is_null()) value.location = key.location;
    parent.node.children.push_back(std::move(value));
  }

  std::string file_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::size_t nodes_ = 0;
  Bytes size_ = 0;
};

/// What copying from a web page or a chat brings along, and YAML would take for part of a key.
void reject_paste_marks(const std::string& text, const std::string& file) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (line.starts_with("```")) reject({file, number}, "this line is a Markdown code fence; remove it");
    const std::size_t at = line.find(kNoBreakSpace);
    const bool is_structure =
        at != std::string::npos && (at <= line.find_first_not_of(" -") || at == line.find(':') + 1);
    if (is_structure && !trim(line).starts_with('#'))
      reject({file, number}, "this line holds a no-break space; replace it with a plain one");
  }
}

std::string syntax_remedy(const std::string& text, int line) {
  const Strings lines = split(text, '\n');
  const auto index = static_cast<std::size_t>(line);
  if (index < lines.size() && lines[index].find('\t') < lines[index].find_first_not_of(" \t")) {
    return "indent with spaces, not tabs";
  }
  return "check the indentation and brackets, and put quotes round a value that holds ': ' or starts with a "
         "symbol";
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view wanted) const {
  const auto found =
      std::find_if(children.begin(), children.end(), [&](const auto& c) { return c.key == wanted; });
  return is_map() && found != children.end() ? &*found : nullptr;
}

YamlNode* YamlNode::find(std::string_view wanted) {
  return const_cast<YamlNode*>(std::as_const(*this).find(wanted));
}

YamlNode parse_yaml(const std::string& text, const std::string& file) {
  if (text.size() > kMaxYamlSize) reject({file}, "is larger than the limit of {}", format_size(kMaxYamlSize));
  reject_paste_marks(text, file);
  TreeBuilder builder(file);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    // yaml-cpp yields empty documents without end for a stray ',' at the top.
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      if (documents > 10) reject({file}, "is not valid YAML; look for a stray ',' or '---'");
    }
  } catch (const YAML::Exception& error) {
    reject({file, error.mark.line + 1}, "not valid YAML ({}); {}", one_line(error.msg),
           syntax_remedy(text, error.mark.line));
  }
  return builder.take();
}

static void emit_yaml(const YamlNode& node, YAML::Emitter& out) {
  if (node.is_null()) out << YAML::Null;
  const bool is_lines =
      node.text.ends_with('\n') && !node.text.ends_with("\n\n") && !is_space(node.text.front());
  if (node.is_scalar()) out << (is_lines ? YAML::Literal : YAML::Auto) << node.text;
  if (!node.is_list() && !node.is_map()) return;
  out << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (const YamlNode& child : node.children) {
    if (node.is_map()) out << YAML::Key << child.key << YAML::Value;
    emit_yaml(child, out);
  }
  out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
}

std::string yaml_text(const YamlNode& root) {
  YAML::Emitter out;
  emit_yaml(root, out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace sweepd
