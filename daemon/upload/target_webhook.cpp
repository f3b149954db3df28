// Posts a run's notices to a chat, in their order.

#include "base/text.hpp"
#include "daemon/upload/delivery.hpp"

namespace sweepd {
namespace {

/// Whoever has the URL can post to the channel, and anyone may read why an upload failed.
std::string without_address(std::string reason, const std::string& url) {
  const std::size_t path = std::min(url.find_first_of("/?", url.find("//") + 2), url.size());
  // A reason begins with the method and the URL, which may be cut short.
  if (reason.starts_with("POST ")) reason.replace(0, reason.find(": "), "the webhook");
  for (const std::string& part :
       split(replace_all(replace_all(replace_all(url.substr(path), "?", "/"), "=", "/"), "&", "/"), '/')) {
    if (part.size() >= Secrets::kShortest) reason = replace_all(reason, part, "***");
  }
  return reason;
}

void post(Delivery& delivery, const std::string& notice) {
  const std::string& url = delivery.request.address;
  if (url.empty())
    throw TransferError(Outcome::kNeedsCredentials, formatted("{} is not set", delivery.target.url_env));
  if ((!url.starts_with("https://") && !url.starts_with("http://")) || contains_any(url, {" ", "\n"}))
    throw TransferError(
        Outcome::kNeedsCredentials,
        formatted("{} is no URL that starts with https:// or http://", delivery.target.url_env));
  try {
    delivery.http.require(
        {.method = "POST", .url = url, .headers = {"Content-Type: application/json"}, .body = notice});
  } catch (const TransferError& error) {
    TransferError told(error.outcome, without_address(error.what(), url));
    told.retry_after = error.retry_after;
    told.is_in_doubt = error.is_in_doubt;
    throw TransferError(told);
  }
}

}  // namespace

void deliver_webhook(Delivery& delivery) {
  const Strings notices = delivery.store.outbox.notices(delivery.run.id);
  for (const std::string& notice : notices) {
    const Json fields = parse_json(notice);
    delivery.offer(text_member(fields, "id"), "the message " + text_member(fields, "event"),
                   [&] { post(delivery, notice); });
  }
  if (notices.empty()) delivery.reply.reason = "there was nothing to report";
}

}  // namespace sweepd
