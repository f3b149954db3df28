#include "runners/exports.hpp"

#include "base/json.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

bool is_shells_own(const std::string& name) {
  return is_one_of(name, {"_", "SHLVL", "PWD", "OLDPWD"}) || contains(name, "__sweepd");
}

std::string rebased(const Export& change, const std::string& current) {
  if (!change.name.ends_with("PATH") || current.empty() || change.before.value_or("").empty())
    return *change.after;
  const std::string list = ":" + *change.after + ":";
  const std::size_t at = list.find(":" + *change.before + ":");
  if (at == std::string::npos) return *change.after;
  return std::string(*change.after).replace(at, change.before->size(), current);
}

}  // namespace

SWEEPD_DEFINE_JSON(Export, name, before, after);

Exports exports_between(const Variables& before, const Variables& after) {
  Exports exports;
  for (const auto& [name, value] : after) {
    const auto old = before.find(name);
    if (old == before.end()) {
      exports.push_back({name, std::nullopt, value});
    } else if (old->second != value) {
      exports.push_back({name, old->second, value});
    }
  }
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) exports.push_back({name, value, std::nullopt});
  }
  std::erase_if(exports, [](const Export& change) { return is_shells_own(change.name); });
  return exports;
}

void apply_exports(const Exports& exports, Variables& variables) {
  for (const Export& change : exports) {
    if (change.after) {
      variables[change.name] = rebased(change, value_or(variables, change.name));
    } else {
      variables.erase(change.name);
    }
  }
}

std::string exports_as_script(const Exports& exports) {
  std::string script;
  for (const Export& change : exports) {
    if (!is_variable_name(change.name)) continue;
    script += change.after ? formatted("export {}={}\n", change.name, shell_quote(*change.after))
                           : formatted("unset {}\n", change.name);
  }
  return script;
}

Secrets secrets_in(const Exports& exports) {
  Secrets secrets;
  for (const Export& change : exports) secrets.add_variable(change.name, change.after.value_or(""));
  return secrets;
}

}  // namespace sweepd
