#pragma once

#include <functional>

#include "results/extract/text_marks.hpp"
#include "results/formats/result_file.hpp"

namespace sweepd {

/// A harness may give its results in several ways at once. The first of these to give a figure stands.
enum class Channel { kFile, kLog, kPrinted };

/// For a file with printed results. LoadGen's summary is its result file, which a log of the job may repeat.
inline Channel channel_of_log(const Path& path) {
  if (path == kPrintedFile) return Channel::kPrinted;
  return path.filename().string().starts_with("mlperf_log_summary") ? Channel::kFile : Channel::kLog;
}

struct NamedText {
  std::string name;  ///< For its reader, which may put meaning into it.
  std::string text;
};

struct LaunchFile {
  std::string path;  ///< As the user knows it.
  Channel channel = Channel::kFile;
  /// It may be called several times. An Error from it makes the file a broken one.
  std::function<NamedText()> load;
};

/// Gets a launch's measurements, file after file.
class LaunchSink : public Interface {
 public:
  virtual void add(Measurement measurement) = 0;
  /// Nothing of a file that is not sound counts. The path is empty for the pass rates of all reports
  /// together.
  virtual void end_file(const std::string& path, bool is_sound) = 0;
  /// Takes back all so far, as the files are about to be read again.
  virtual void start_again() = 0;
};

struct FileOutcome {
  std::string path;
  Channel channel = Channel::kFile;
  std::string format;        ///< Empty for a file that is unknown, broken or a side file.
  std::string problem;       ///< Why it is broken.
  bool has_results = false;  ///< Even if all of them were dropped.
  bool is_side_file = false;

  /// Other XML, and a log that only mentions a harness, were never meant for sweepd.
  [[nodiscard]] bool is_unknown() const {
    return format.empty() && problem.empty() && !is_side_file && channel == Channel::kFile &&
           !path.ends_with(".xml");
  }
};

struct LaunchReading {
  std::vector<FileOutcome> files;  ///< In the order given.
  LeftOutList left_out;            ///< Without the files that are broken or unknown.
  Strings doubts;
  bool has_settings = false;
};

/// Reads all files of one launch, so that no figure counts twice and no two things share a name.
LaunchReading read_launch(const std::vector<LaunchFile>& files, const SeriesRules& rules, LaunchSink& sink);

constexpr const char* kUnknownFormat = "it is in no format that sweepd reads";

}  // namespace sweepd
