// Files an issue for each alert or for a sweep's regression, or comments on the one that is open. Hidden
// marks in the text say what is there already, since GitHub's search lags.

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/http/github_api.hpp"
#include "daemon/upload/comment_text.hpp"
#include "daemon/upload/delivery.hpp"
#include "daemon/upload/messages.hpp"

namespace sweepd {
namespace {

class Issues {
 public:
  explicit Issues(Delivery& delivery)
      : delivery_(delivery),
        github_(delivery.http, delivery.request.credentials, delivery.target.url, delivery.target.repo) {}

  /// The open one with that mark, or else a new one. Returns its number and its text.
  std::pair<std::int64_t, std::string> find_or_file(const std::string& mark, const std::string& title,
                                                    const std::string& text) {
    std::pair<std::int64_t, std::string> found{0, text};
    // Not by label: GitHub silently drops the labels of someone without push access.
    github_.for_each("/issues?state=open", nullptr, [&](const Json& issue) {
      if (issue.contains("pull_request") || !contains(text_member(issue, "body"), mark) ||
          !github_.is_own(issue))
        return true;
      found = {issue.at("number"), text_member(issue, "body")};
      return false;
    });
    if (found.first == 0)
      found.first = github_
                        .post("/issues", {{"title", one_line(title, 200)},
                                          {"body", text + mark},
                                          {"labels", delivery_.target.labels}})
                        .value("number", 0);
    return found;
  }

  /// Unless one with that mark is there.
  void comment(std::int64_t number, const std::string& mark, const std::string& text) {
    const std::string comments = formatted("/issues/{}/comments", number);
    bool is_there = false;
    github_.for_each(comments, nullptr, [&](const Json& one) {
      return !(is_there = contains(text_member(one, "body"), mark) && github_.is_own(one));
    });
    if (!is_there) github_.post(comments, {{"body", text + "\n" + mark}});
  }

  void close(std::int64_t number) {
    github_.post(formatted("/issues/{}", number), {{"state", "closed"}}, "PATCH");
  }

 private:
  Delivery& delivery_;
  GitHubApi github_;
};

std::string with_ci_link(const Delivery& delivery, const std::string& body) {
  const std::string& url = delivery.request.ci.url;
  return whole_lines_within(body, kLongestGitHubText) +
         (url.empty() ? "" : "\nCI run: " + markdown_text(url) + "\n");
}

void file_or_comment(Delivery& delivery, const std::string& run_mark) {
  const DeliveryRequest& request = delivery.request;
  Issues issues(delivery);
  const std::string topic_mark =
      formatted("<!-- sweepd topic {} -->", hash_text(request.issue_title).substr(0, 16));
  const std::string text = with_ci_link(delivery, request.issue_body);
  const auto [number, body] = issues.find_or_file(topic_mark, request.issue_title, text + "\n" + run_mark);
  if (!contains(body, run_mark)) issues.comment(number, run_mark, text);
  delivery.reply.reason = formatted("see issue {} of {}", number, delivery.target.repo);
}

void follow_alert(Delivery& delivery, const AlertThread& thread) {
  const auto mark = [&](const std::string& what) {
    return formatted("<!-- sweepd alert {}.{}{} -->", delivery.token(), thread.alert, what);
  };
  const auto number = [&] { return parse_integer(delivery.recall(mark(" number"))).value_or(0); };
  const std::string where = formatted("the issue of alert {} in {}", thread.alert, delivery.target.repo);
  delivery.offer(mark(""), where + ": " + thread.title, [&] {
    delivery.remember(
        mark(" number"),
        std::to_string(Issues(delivery)
                           .find_or_file(mark(""), thread.title, with_ci_link(delivery, thread.body) + "\n")
                           .first));
  });
  for (std::size_t at = 0; at < thread.comments.size(); ++at) {
    const std::string own = mark(formatted(" news {}", at));
    delivery.offer(own, "a comment on " + where,
                   [&] { Issues(delivery).comment(number(), own, thread.comments[at]); });
  }
  if (thread.is_closed)
    delivery.offer(mark(" closed"), "the closing of " + where, [&] { Issues(delivery).close(number()); });
  if (number() != 0) delivery.reply.reason = formatted("see issue {} of {}", number(), delivery.target.repo);
}

}  // namespace

void deliver_github_issue(Delivery& delivery) {
  for (const AlertThread& thread : delivery.request.threads) follow_alert(delivery, thread);
  if (delivery.request.issue_body.empty() && delivery.request.threads.empty())
    delivery.reply.reason = delivery.request.filed_elsewhere.empty() ? "there was nothing to report"
                                                                     : delivery.request.filed_elsewhere;
  if (delivery.request.issue_body.empty()) return;
  const std::string run_mark = formatted("<!-- sweepd run {}.{} -->", delivery.token(), delivery.run.epoch);
  delivery.offer(
      run_mark,
      formatted("an issue or a comment in {}: {}", delivery.target.repo, delivery.request.issue_title),
      [&] { file_or_comment(delivery, run_mark); });
}

}  // namespace sweepd
