#include <unistd.h>

#include <atomic>
#include <deque>
#include <future>
#include <pugixml.hpp>
#include <thread>

#include "base/secrets/masker.hpp"
#include "base/secrets/vault.hpp"
#include "base/text.hpp"
#include "daemon/http/credentials.hpp"
#include "daemon/http/s3_client.hpp"
#include "daemon/place/objects.hpp"

namespace sweepd {
namespace {

/// By the variables that AWS's own tools read.
UploadTarget target_in(const std::string& bucket, const Variables& access) {
  UploadTarget target{.bucket = bucket};
  target.region = value_or(access, "AWS_REGION", value_or(access, "AWS_DEFAULT_REGION", target.region));
  target.endpoint = value_or(access, "AWS_ENDPOINT_URL_S3", value_or(access, "AWS_ENDPOINT_URL"));
  while (target.endpoint.ends_with('/')) target.endpoint.pop_back();
  target.ca_file = value_or(access, "AWS_CA_BUNDLE");
  if (!access.contains("AWS_ACCESS_KEY_ID")) target.role_arn = value_or(access, "AWS_ROLE_ARN");
  return target;
}

Variables without_blanks(const Variables& variables) {
  Variables given;
  for (const auto& [name, value] : variables) {
    if (!trim(value).empty()) given[name] = trim(value);
  }
  return given;
}

Bytes size_of_file(const Fd& file) { return static_cast<Bytes>(lseek(file.get(), 0, SEEK_END)); }

/// For one thread.
class BucketConnection {
 public:
  BucketConnection(const UploadTarget& target, const Variables& access)
      : http_(select_network_settings(access), target.ca_file, target.timeout),
        client_(http_, target, access, secrets_) {}

  /// Tries again after what may pass. Gives a reply that is no success only if it has one of those codes.
  HttpReply ask(const std::string& key, const std::string& query, const HttpRequest& request,
                std::initializer_list<std::string_view> codes) {
    constexpr Seconds kLongestPause{2};
    for (Seconds pause(0.25);; pause *= 2) {
      try {
        if (request.save_to >= 0 &&
            (ftruncate(request.save_to, 0) != 0 || lseek(request.save_to, 0, SEEK_SET) != 0))
          fail_errno("empty", "a file in memory");
        const HttpRequest signed_one = client_.signed_request(key, query, request);
        HttpReply reply = http_.send(signed_one);
        if (reply.ok() || is_one_of(xml_text(reply.body, "Code"), codes)) return reply;
        throw failure_in(signed_one, reply);
      } catch (const TransferError& error) {
        if (error.outcome != Outcome::kPassingFailure || pause > kLongestPause)
          fail(Fault::kFailure, "{}",
               Masker(secrets_, Masker::Use::kResults).mask(without_passwords(error.what())));
      }
      std::this_thread::sleep_for(pause);
    }
  }

  Fd download(const std::string& key) {
    Fd file = memory_file();
    if (!ask(key, "", {.save_to = file.get()}, {"NoSuchKey"}).ok()) return {};
    lseek(file.get(), 0, SEEK_SET);
    return file;
  }

 private:
  Secrets secrets_;
  Http http_;
  S3Client client_;
};

class BucketObjects : public PlaceObjects {
 public:
  BucketObjects(const std::string& bucket, std::string prefix, const Variables& access)
      : access_(without_blanks(access)), target_(target_in(bucket, access_)), prefix_(std::move(prefix)) {
    connections_.emplace_back(target_, access_);
  }

  Fd open(const std::string& name) override { return connections_.front().download(prefix_ + name); }

  // A year has hundreds of small objects, and each takes a round trip.
  std::vector<Fd> open_all(const Strings& names) override {
    constexpr std::size_t kMostConnections = 8;
    while (connections_.size() < std::min(kMostConnections, names.size() / 4))
      connections_.emplace_back(target_, access_);
    std::vector<Fd> files(names.size());
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> downloads;
    downloads.reserve(connections_.size());
    for (BucketConnection& connection : connections_) {
      downloads.push_back(std::async(std::launch::async, [&, own = &connection] {
        for (std::size_t at = 0; (at = next++) < names.size();)
          files[at] = own->download(prefix_ + names[at]);
      }));
    }
    for (std::future<void>& download : downloads) download.get();
    return files;
  }

  Strings list(const std::string& folder) override {
    const std::string start = prefix_ + folder + "/";
    Strings names;
    for (std::string token;;) {
      const std::string query = (token.empty() ? "" : "continuation-token=" + url_encoded(token) + "&") +
                                "delimiter=%2F&list-type=2&prefix=" + url_encoded(start);
      const std::string xml = connections_.front().ask("", query, {}, {}).body;
      pugi::xml_document page;
      if (!page.load_buffer(xml.data(), xml.size()) || !page.child("ListBucketResult"))
        fail(Fault::kFailure, "the server does not answer as S3 does; correct AWS_ENDPOINT_URL");
      for (const pugi::xml_node& entry : page.document_element()) {
        const std::string key = std::string(entry.child_value("Key")) + entry.child_value("Prefix");
        if (key.size() > start.size()) names.push_back(split(key.substr(start.size()), '/').front());
      }
      token = page.document_element().child_value("NextContinuationToken");
      if (token.empty()) break;
    }
    std::ranges::sort(names);
    return names;
  }

  bool add(const std::string& name, const Fd& content) override {
    const HttpRequest request{.method = "PUT",
                              .headers = {"If-None-Match: *"},
                              .file = FileRange{content.get(), 0, size_of_file(content)}};
    return connections_.front().ask(prefix_ + name, "", request, {"PreconditionFailed"}).ok();
  }

 private:
  Variables access_;
  UploadTarget target_;
  std::string prefix_;  ///< Empty, or with a slash at its end.
  std::deque<BucketConnection> connections_;
};

}  // namespace

std::unique_ptr<PlaceObjects> bucket_objects(const std::string& address, const Variables& access) {
  const std::string rest = address.substr(std::string_view("s3://").size()) + "/";
  const std::size_t slash = rest.find('/');
  return std::make_unique<BucketObjects>(rest.substr(0, slash), rest.substr(slash + 1), access);
}

}  // namespace sweepd
