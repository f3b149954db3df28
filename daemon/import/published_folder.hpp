// Which launch each file of a published folder came from. Decisions only.
#pragma once

#include "daemon/import/messages.hpp"

namespace sweepd {

/// Whether a page that starts so is a report of any release.
bool opens_as_report(std::string_view start);

class PublishedFolder {
 public:
  /// `names` are the paths of its files, and `mark` is the text of its token file, or empty if it has lost
  /// that.
  PublishedFolder(const Strings& names, const std::string& mark);

  /// False for any other folder.
  [[nodiscard]] bool is_published() const { return !layout_.launches.empty(); }
  /// Whether it is flat, and has the files of several configs or jobs with nothing to say which is whose.
  [[nodiscard]] bool is_ambiguous() const { return is_ambiguous_; }
  [[nodiscard]] const PublishedLayout& layout() const { return layout_; }
  /// With the file's path within the launch. Nothing for a file of no launch, such as the report.
  [[nodiscard]] std::optional<std::pair<PublishedLaunch, std::string>> launch_of(
      const std::string& name) const;

 private:
  PublishedLayout layout_;
  std::map<std::string, std::size_t> by_start_;  ///< The launches, by how their files' paths start.
  bool is_ambiguous_ = false;
};

}  // namespace sweepd
