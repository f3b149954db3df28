#include "base/files.hpp"
#include "daemon/answers/feature.hpp"
#include "daemon/answers/judge_run.hpp"
#include "daemon/answers/probes.hpp"
#include "results/answers/shelf.hpp"

namespace sweepd {

void add_answer_operations(Operations& operations) {
  operations.add(judge_answers_of_run);
  operations.add(mark_probes);
  operations.add(+[](const ClearShelves& request) {
    clear_shelf(request.shelf, request.kept);
    if (!request.outdated.empty()) remove_tree(request.outdated);
    return Nothing();
  });
}

}  // namespace sweepd
