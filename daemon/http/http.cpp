#include "daemon/http/http.hpp"

#include <curl/curl.h>
#include <unistd.h>
#include <cmath>
#include <pugixml.hpp>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr Bytes kLongestReply = 64 * kMiB;
constexpr Seconds kLongestRetryAfter{6 * 3600};

struct Exchange {
  const HttpRequest& request;
  CURL* curl;
  HttpReply reply;
  Bytes sent = 0;
};

int count_try(void* state, char* /*peer*/, char* /*own*/, int /*peer_port*/, int /*own_port*/) {
  ++static_cast<Exchange*>(state)->reply.tries;
  return CURL_PREREQFUNC_OK;
}

std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, void* state) {
  const std::string_view line(data, size);
  const std::size_t colon = line.find(':');
  if (colon != std::string_view::npos)
    static_cast<Exchange*>(state)->reply.headers[lowercase(line.substr(0, colon))] =
        trim(line.substr(colon + 1));
  return size;
}

std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, void* state) {
  auto& exchange = *static_cast<Exchange*>(state);
  curl_easy_getinfo(exchange.curl, CURLINFO_RESPONSE_CODE, &exchange.reply.status);
  if (exchange.request.save_to >= 0 && exchange.reply.ok())
    return try_write_all(exchange.request.save_to, {data, size}) ? size : 0;
  return exchange.reply.body.append(data, size).size() > kLongestReply ? 0 : size;
}

std::size_t give_file(char* buffer, std::size_t /*one*/, std::size_t room, void* state) {
  auto& exchange = *static_cast<Exchange*>(state);
  const FileRange& range = *exchange.request.file;
  const ssize_t count = pread(range.fd, buffer, std::min<Bytes>(room, range.size - exchange.sent),
                              static_cast<off_t>(range.offset + exchange.sent));
  if (count < 0 || (count == 0 && exchange.sent < range.size)) return CURL_READFUNC_ABORT;
  exchange.sent += static_cast<Bytes>(count);
  return static_cast<std::size_t>(count);
}

void set_payload(CURL* curl, Exchange& exchange) {
  const HttpRequest& request = exchange.request;
  if (request.file) {
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.file->size));
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_file);
    curl_easy_setopt(curl, CURLOPT_READDATA, &exchange);
  } else if (is_one_of(request.method, {"POST", "PUT", "PATCH"})) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  curl_easy_setopt(curl, CURLOPT_NOBODY, request.method == "HEAD" ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  // On a connection that it has used before, libcurl sends again by itself when the reply is lost.
  curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, request.method == "POST" ? 1L : 0L);
}

/// Without its query, which may be a signature.
std::string subject_of(const HttpRequest& request) {
  return request.method + " " + one_line(request.url.substr(0, request.url.find('?')), 200);
}

Seconds wait_asked_by(const HttpReply& reply) {
  const std::string after = value_or(reply.headers, "retry-after");
  if (!after.empty())
    return Seconds(parse_number(after).value_or(static_cast<double>(curl_getdate(after.c_str(), nullptr)) -
                                                unix_time()));
  if (value_or(reply.headers, "x-ratelimit-remaining") == "0")
    return Seconds(
        std::max(1.0, parse_number(value_or(reply.headers, "x-ratelimit-reset")).value_or(0) - unix_time()));
  return Seconds(contains(reply.body, "secondary rate limit") ? 60 : 0);
}

}  // namespace

Http::Http(const Variables& network, Path ca_file, Seconds stall)
    : curl_(curl_easy_init(), curl_easy_cleanup),
      ca_file_(ca_file.empty() ? Path(value_or(network, "SSL_CERT_FILE", hosts_certificates()))
                               : std::move(ca_file)),
      stall_(stall) {
  if (!curl_) fail(Fault::kFailure, "libcurl did not start");
  for (const auto& [name, value] : network) setenv(name.c_str(), value.c_str(), 1);
}

HttpReply Http::send(const HttpRequest& request) {
  CURL* curl = curl_.get();
  Exchange exchange{request, curl};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) {
    if (std::any_of(header.begin(), header.end(), is_control))
      throw TransferError(Outcome::kNeedsCredentials,
                          "a credential holds a line break or another control character");
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  }
  if (!request.aws_region.empty() && contains_any(request.url + "/", {"/./", "/../"}))
    throw TransferError(
        Outcome::kRefused,
        "an object's key cannot have '.' or '..' as a part; correct the upload target's prefix");
  std::array<char, CURL_ERROR_SIZE> problem{};
  const long patience = std::max(1L, std::lround(stall_.count()));
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  // A recent libcurl refuses to sign such a path.
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, request.aws_region.empty() ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "sweepd/" SWEEPD_VERSION);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem.data());
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, count_try);
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &exchange);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange);
  if (!ca_file_.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file_.c_str());
  if (!request.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, request.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, request.password.c_str());
  }
  if (!request.aws_region.empty())
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, formatted("aws:amz:{}:s3", request.aws_region).c_str());
  set_payload(curl, exchange);

  const CURLcode code = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &exchange.reply.status);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  // A server that refuses early stops reading, and libcurl cannot rewind a file.
  if (code == CURLE_OK || (exchange.reply.status >= 400 && code != CURLE_WRITE_ERROR))
    return std::move(exchange.reply);
  const bool is_lasting = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
                          code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
                          code == CURLE_WRITE_ERROR;
  TransferError error(is_lasting ? Outcome::kRefused : Outcome::kPassingFailure,
                      formatted("{}: {}{}", subject_of(request),
                                problem[0] == '\0' ? curl_easy_strerror(code) : problem.data(),
                                code == CURLE_PEER_FAILED_VERIFICATION
                                    ? "; for a private authority, set the upload target's ca_file"
                                    : ""));
  error.is_in_doubt = !is_lasting && exchange.reply.tries > 0;
  throw TransferError(error);
}

HttpReply Http::require(const HttpRequest& request) {
  HttpReply reply = send(request);
  if (!reply.ok()) throw failure_in(request, reply);
  return reply;
}

TransferError failure_in(const HttpRequest& request, const HttpReply& reply) {
  const std::string code = xml_text(reply.body, "Code");
  const Seconds wait = std::clamp(wait_asked_by(reply), Seconds::zero(), kLongestRetryAfter);
  const bool is_passing =
      (reply.status >= 500 && reply.status != 501) || reply.status == 408 || reply.status == 429 ||
      (reply.status == 403 && wait > Seconds::zero()) ||
      is_one_of(code, {"RequestTimeout", "IDPCommunicationError", "ConditionalRequestConflict",
                       "InternalError", "InvalidIdentityToken", "Throttling", "ThrottlingException",
                       "RequestLimitExceeded", "SlowDown", "ServiceUnavailable"});
  const bool has_expired = reply.status == 401 ||
                           is_one_of(code, {"ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired",
                                            "InvalidToken", "InvalidTokenId"}) ||
                           contains(reply.body, "OAuthException");
  // Not all of S3's XML, which repeats the request's token.
  const std::string said = code.empty() ? join(split_words(reply.body.substr(0, 2000)), " ")
                                        : code + ": " + xml_text(reply.body, "Message");
  TransferError error(is_passing    ? Outcome::kPassingFailure
                      : has_expired ? Outcome::kNeedsCredentials
                                    : Outcome::kRefused,
                      formatted("{}: HTTP {} {}", subject_of(request), reply.status, said));
  error.retry_after = wait;
  error.is_in_doubt = reply.tries > 1 || (reply.status >= 500 && reply.status != 503);
  return error;
}

std::string form_encoded(const std::vector<std::pair<std::string, std::string>>& fields) {
  Strings pairs;
  for (const auto& [name, value] : fields)
    pairs.push_back(name + "=" + replace_all(url_encoded(value, " "), " ", "+"));
  return join(pairs, "&");
}

std::string xml_text(const std::string& xml, const char* name) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  return document.find_node([&](const pugi::xml_node& node) { return std::string_view(node.name()) == name; })
      .child_value();
}

}  // namespace sweepd
