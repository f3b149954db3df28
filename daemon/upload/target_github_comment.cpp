// Keeps one comment for each sweep on a pull request, and edits it in place.

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/http/github_api.hpp"
#include "daemon/upload/delivery.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kTimeMark = "<!-- sweepd submitted ";

/// The same for each run of a sweep, on whichever runner. Each command of `ab` is a sweep of its own.
std::string sweep_mark(const RunSpec& spec) {
  const std::string which = spec.purpose.as<AbSpec>() != nullptr && spec.sweep_file.empty()
                                ? spec.jobs.front().run
                                : spec.origin.ci_home.place;
  return formatted("<!-- sweepd sweep {} -->", hash_text(dump_json({spec.sweep, which})).substr(0, 16));
}

void post_or_edit(Delivery& delivery, const std::string& repo, std::int64_t pull_request) {
  const DeliveryRequest& request = delivery.request;
  GitHubApi github(delivery.http, request.credentials, delivery.target.url, repo);
  const std::string mark = sweep_mark(delivery.spec);
  const std::string comments = formatted("/issues/{}/comments", pull_request);
  Json found;
  github.for_each(comments, nullptr, [&](const Json& comment) {
    if (contains(text_member(comment, "body"), mark) && github.is_own(comment)) found = comment;
    return found.is_null();
  });
  const std::string earlier = text_member(found, "body");
  const std::size_t time = earlier.rfind(kTimeMark);
  // A retry of an old push may come after a newer one.
  if (time != std::string::npos &&
      parse_number(split_words(earlier.substr(time + kTimeMark.size()) + " 0").front()) >
          delivery.run.submitted_at + 1e-3) {
    delivery.reply.reason = "a later run has written the comment";
    return;
  }
  const Json body{{"body", formatted("{}\n{}{}{:.3f} -->", request.issue_body, mark, kTimeMark,
                                     delivery.run.submitted_at)}};
  if (found.is_null()) {
    github.post(comments, body);
  } else {
    github.post("/issues/comments/" + text_member(found, "id"), body, "PATCH");
  }
  delivery.reply.reason = formatted("see pull request {} of {}", pull_request, repo);
}

}  // namespace

void deliver_github_comment(Delivery& delivery) {
  const CiInfo& ci = delivery.request.ci;
  if (ci.pull_request == 0) {
    delivery.reply.reason = "the run is of no pull request, so there is nothing to comment on";
    return;
  }
  const std::int64_t explained_by = delivery.request.explained_by;
  const std::string repo = delivery.target.repo.empty() ? ci.repo : delivery.target.repo;
  delivery.offer(formatted("comment {}{}", delivery.run.epoch,
                           explained_by == 0 ? "" : formatted(" with {}", explained_by)),
                 formatted("a comment on pull request {} of {}", ci.pull_request, repo),
                 [&] { post_or_edit(delivery, repo, ci.pull_request); });
}

}  // namespace sweepd
