#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/identity.hpp"
#include "sweeps/spec/spec.hpp"

namespace sweepd {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class TempFolder {
 public:
  TempFolder() { make_directories(path_); }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_ = std::filesystem::temp_directory_path() / ("sweepd-unit-" + random_token());
};

/// One job "j" with one cell, for these configs. The first is the baseline.
inline RunSpec spec_of(const Strings& configs) {
  RunSpec spec;
  spec.jobs = {{.name = "j", .cells = {{}}}};
  for (const std::string& name : configs) spec.configs.push_back({.name = name});
  spec.baseline = configs.front();
  return spec;
}

/// The message that `action` throws; empty if it does not.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline std::string random_text(std::mt19937& random, std::string_view alphabet, std::size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

}  // namespace sweepd
