#pragma once

#include <functional>

#include "results/answers/answer.hpp"

namespace sweepd {

/// One launch's files.
struct AnswerIntake {
  Path folder;  ///< $SWEEP_ANSWERS. Empty if the launch left nothing there.
  Path output;
  Strings score_files;  ///< Those in the output that may hold scores or generated texts.
  Path shelf;
  std::vector<AnswerRule> rules;
  /// Takes the secrets out of a name or a text.
  std::function<std::string(std::string_view)> conceal = [](std::string_view text) {
    return std::string(text);
  };
  /// As unpack_npz() does, whose library not every program has.
  std::function<std::optional<Strings>(const Path& zip, const Path& folder, Bytes limit)> unpack;
};

/// Reads them, and puts each array and text on the shelf unless an equal one is there. It leaves the launch's
/// files as they are. One that cannot be read is a broken answer. They come in the order of their names.
std::vector<Answer> take_in_answers(const AnswerIntake& intake);

}  // namespace sweepd
