#include "daemon/http/s3_client.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace sweepd {
namespace {

constexpr Bytes kPartSize = 16 * kMiB;
constexpr Bytes kMostParts = 10'000;

std::string bucket_url(const UploadTarget& target) {
  if (!target.endpoint.empty()) return target.endpoint + "/" + target.bucket;
  // AWS's certificate does not cover a bucket's name with dots in it.
  return contains(target.bucket, ".")
             ? formatted("https://s3.{}.amazonaws.com/{}", target.region, target.bucket)
             : formatted("https://{}.s3.{}.amazonaws.com", target.bucket, target.region);
}

}  // namespace

std::string S3Client::identity_from_github() {
  const std::string address = credentials_.at("ACTIONS_ID_TOKEN_REQUEST_URL");
  const HttpRequest asking{
      .url = address + (contains(address, "?") ? "&" : "?") + "audience=sts.amazonaws.com",
      .headers = {"Authorization: Bearer " + value_or(credentials_, "ACTIONS_ID_TOKEN_REQUEST_TOKEN")}};
  const HttpReply answer = http_.send(asking);
  if (!answer.ok()) {
    const TransferError error = failure_in(asking, answer);
    throw error.outcome == Outcome::kPassingFailure
        ? error
        : TransferError(
              Outcome::kNeedsCredentials,
              formatted(
                  "GitHub gives no identity token (HTTP {}); the CI job that lent its own has probably ended",
                  answer.status));
  }
  return parse_json(answer.body).value("value", "");
}

S3Client::Keys S3Client::assume_role(const std::string& identity) {
  secrets_.add(identity, "identity");
  const std::string sts = target_.sts_endpoint.empty()
                              ? value_or(credentials_, "AWS_ENDPOINT_URL_STS",
                                         formatted("https://sts.{}.amazonaws.com", target_.region))
                              : target_.sts_endpoint;
  const std::string form =
      form_encoded({{"Action", "AssumeRoleWithWebIdentity"},
                    {"Version", "2011-06-15"},
                    {"RoleArn", target_.role_arn},
                    {"RoleSessionName", "sweepd"},
                    {"WebIdentityToken", identity},
                    {"DurationSeconds", std::to_string(std::lround(target_.role_duration.count()))}});
  const std::string xml =
      http_.require({.method = "POST", .url = sts.ends_with('/') ? sts : sts + "/", .body = form}).body;
  Keys keys{xml_text(xml, "AccessKeyId"), xml_text(xml, "SecretAccessKey"), xml_text(xml, "SessionToken")};
  if (keys.id.empty() || keys.secret.empty())
    throw TransferError(Outcome::kRefused, "STS answered without credentials");
  for (const std::string& part : {keys.id, keys.secret, keys.token}) secrets_.add(part, "role");
  return keys;
}

S3Client::Keys S3Client::fetch_keys() {
  if (!target_.role_arn.empty() && credentials_.contains("ACTIONS_ID_TOKEN_REQUEST_URL"))
    return assume_role(identity_from_github());
  if (!target_.role_arn.empty() && credentials_.contains("AWS_WEB_IDENTITY_TOKEN_FILE"))
    return assume_role(std::string(trim(read_file(credentials_.at("AWS_WEB_IDENTITY_TOKEN_FILE"), kMiB))));
  Keys keys{value_or(credentials_, "AWS_ACCESS_KEY_ID"), value_or(credentials_, "AWS_SECRET_ACCESS_KEY"),
            value_or(credentials_, "AWS_SESSION_TOKEN")};
  if (!keys.id.empty() && !keys.secret.empty()) return keys;
  throw TransferError(Outcome::kNeedsCredentials,
                      formatted("it needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY{}",
                                target_.role_arn.empty() ? "" : ", or a GitHub job with 'id-token: write'"));
}

HttpRequest S3Client::signed_request(const std::string& key, const std::string& query, HttpRequest request) {
  if (!keys_ || unix_time() > renew_at_) {
    keys_ = fetch_keys();
    renew_at_ = unix_time() + target_.role_duration.count() / 2;
  }
  request.url = bucket_url(target_) + "/" + url_encoded(key, "/") + (query.empty() ? "" : "?" + query);
  request.headers.push_back("x-amz-content-sha256: " +
                            (request.file
                                 ? hash_range(request.file->fd, request.file->offset, request.file->size)
                                 : hash_text(request.body)));
  if (!keys_->token.empty()) request.headers.push_back("x-amz-security-token: " + keys_->token);
  request.user = keys_->id;
  request.password = keys_->secret;
  request.aws_region = target_.region;
  return request;
}

void S3Client::put_file(const std::string& key, int fd, Bytes size, const Strings& headers,
                        const std::function<void(const std::string&)>& on_start) {
  if (size <= kPartSize) {
    http_.require(
        signed_request(key, "", {.method = "PUT", .headers = headers, .file = FileRange{fd, 0, size}}));
    return;
  }
  const std::string id =
      xml_text(http_.require(signed_request(key, "uploads=", {.method = "POST", .headers = headers})).body,
               "UploadId");
  on_start(id);
  const Bytes part_size = std::max(kPartSize, size / kMostParts + 1);
  std::string list;
  for (Bytes offset = 0, number = 1; offset < size; offset += part_size, ++number) {
    const HttpReply reply = http_.require(
        signed_request(key, formatted("partNumber={}&uploadId={}", number, url_encoded(id)),
                       {.method = "PUT", .file = FileRange{fd, offset, std::min(part_size, size - offset)}}));
    list += formatted("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number,
                      value_or(reply.headers, "etag"));
  }
  const HttpRequest completion =
      signed_request(key, "uploadId=" + url_encoded(id),
                     {.method = "POST",
                      .headers = {"Content-Type: application/xml"},
                      .body = "<CompleteMultipartUpload>" + list + "</CompleteMultipartUpload>"});
  // S3 answers 200 at once, and may still fail.
  const HttpReply reply = http_.require(completion);
  if (!xml_text(reply.body, "Code").empty())
    throw TransferError(Outcome::kPassingFailure, failure_in(completion, reply).what());
}

void S3Client::abandon(const std::string& key, const std::string& upload_id) {
  http_.send(signed_request(key, "uploadId=" + url_encoded(upload_id), {.method = "DELETE"}));
}

}  // namespace sweepd
