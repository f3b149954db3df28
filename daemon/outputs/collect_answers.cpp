#include "daemon/outputs/collect_answers.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "daemon/protocol/operations.hpp"
#include "results/answers/content_hash.hpp"
#include "results/answers/files/intake.hpp"

namespace sweepd {
namespace {

std::vector<Answer> shelve_answers(const CollectRequest& request, const Strings& score_files,
                                   const Masker& masker) {
  const AnswerPlaces& places = request.answers;
  // It stands in for the folder, if the daemon dies before it has stored the reply.
  const Path receipt =
      places.folder.empty() ? Path() : places.shelf / (places.folder.filename().string() + ".json");
  if (const auto known = read_json_file(receipt)) return known->get<std::vector<Answer>>();
  const auto unpack = [](const Path& zip, const Path& folder, Bytes limit) {
    return ask_worker(UnpackNpz{zip, folder, limit}, kTransferProgram);
  };
  const std::vector<Answer> answers =
      take_in_answers({places.folder, request.output, score_files, places.shelf, places.rules,
                       [&](std::string_view text) { return masker.mask(text); }, unpack});
  if (receipt.empty()) return answers;
  make_directories(places.shelf, 0700);
  replace_file(receipt, dump_json(answers), Durability::kOnDisk, 0600);
  return answers;
}

}  // namespace

void collect_answers(const CollectRequest& request, const Strings& score_files, const Masker& masker,
                     CollectReply& reply) {
  const AnswerPlaces& places = request.answers;
  const bool has_any = !places.shelf.empty() && !(places.folder.empty() && score_files.empty());
  const std::vector<Answer> answers =
      has_any ? shelve_answers(request, score_files, masker) : std::vector<Answer>();
  if (!places.folder.empty()) remove_tree(places.folder);
  if (answers.empty()) return;
  reply.answers = dump_json(answers);
  reply.answers_hash = content_hash(reply.answers);
  Strings broken;
  for (const Answer& answer : answers) {
    if (answer.kind == AnswerKind::kBroken)
      broken.push_back(formatted("{} ({})", answer.name, answer.remark));
  }
  if (!broken.empty()) reply.warnings.push_back("cannot read the answer " + join_some(broken, 3));
}

}  // namespace sweepd
