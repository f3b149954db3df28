// Files an issue for a sweep's regression, or comments on the one that is open. Hidden marks in the text
// say what is there already, since GitHub's search lags.

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/http/github_api.hpp"
#include "daemon/upload/comment_text.hpp"
#include "daemon/upload/delivery.hpp"
#include "daemon/upload/messages.hpp"

namespace sweepd {
namespace {

void file_or_comment(Delivery& delivery, const std::string& run_mark) {
  const DeliveryRequest& request = delivery.request;
  GitHubApi github(delivery.http, request.credentials, delivery.target.url, delivery.target.repo);
  const std::string topic_mark =
      formatted("<!-- sweepd topic {} -->", hash_text(request.issue_title).substr(0, 16));
  std::string text = whole_lines_within(request.issue_body, kLongestGitHubText);
  if (!request.ci.url.empty()) text += "\nCI run: " + markdown_text(request.ci.url) + "\n";
  text += "\n" + run_mark;

  std::int64_t number = 0;
  bool is_there = false;
  // Not by label: GitHub silently drops the labels of someone without push access.
  github.for_each("/issues?state=open", nullptr, [&](const Json& issue) {
    if (issue.contains("pull_request") || !contains(text_member(issue, "body"), topic_mark) ||
        !github.is_own(issue))
      return true;
    number = issue.at("number");
    is_there = contains(text_member(issue, "body"), run_mark);
    return false;
  });
  if (number == 0) {
    number = github
                 .post("/issues", {{"title", one_line(request.issue_title, 200)},
                                   {"body", text + topic_mark},
                                   {"labels", delivery.target.labels}})
                 .value("number", 0);
    is_there = true;
  }
  const std::string comments = formatted("/issues/{}/comments", number);
  if (!is_there)
    github.for_each(comments, nullptr, [&](const Json& comment) {
      return !(is_there = contains(text_member(comment, "body"), run_mark) && github.is_own(comment));
    });
  if (!is_there) github.post(comments, {{"body", text}});
  delivery.reply.reason = formatted("see issue {} of {}", number, delivery.target.repo);
}

}  // namespace

void deliver_github_issue(Delivery& delivery) {
  if (delivery.request.issue_body.empty()) return void(delivery.reply.reason = "there was nothing to report");
  const std::string run_mark = formatted("<!-- sweepd run {}.{} -->", delivery.token(), delivery.run.epoch);
  delivery.offer(
      run_mark,
      formatted("an issue or a comment in {}: {}", delivery.target.repo, delivery.request.issue_title),
      [&] { file_or_comment(delivery, run_mark); });
}

}  // namespace sweepd
