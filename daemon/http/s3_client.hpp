#pragma once

#include <functional>
#include <optional>

#include "base/secrets/secrets.hpp"
#include "daemon/http/http.hpp"
#include "sweeps/read/upload_sections.hpp"

namespace sweepd {

/// Requests to one bucket. It gets its keys at the first of them: by OIDC if the target names a role
/// and a CI job or a pod has a token, else as they were given. It never asks an instance's metadata.
class S3Client {
 public:
  S3Client(Http& http, const UploadTarget& target, const Variables& credentials, Secrets& secrets)
      : http_(http), target_(target), credentials_(credentials), secrets_(secrets) {}

  /// Fills in the address and the signature. `query` is encoded and sorted already.
  HttpRequest signed_request(const std::string& key, const std::string& query, HttpRequest request);
  /// A large file goes in parts. `on_start` gets the id of such an upload, for abandon().
  void put_file(const std::string& key, int fd, Bytes size, const Strings& headers,
                const std::function<void(const std::string&)>& on_start);
  /// Frees the parts of an upload that was cut short.
  void abandon(const std::string& key, const std::string& upload_id);

 private:
  struct Keys {
    std::string id;
    std::string secret;
    std::string token;
  };
  Keys fetch_keys();
  std::string identity_from_github();
  Keys assume_role(const std::string& identity);

  Http& http_;
  const UploadTarget& target_;
  const Variables& credentials_;
  Secrets& secrets_;
  std::optional<Keys> keys_;
  double renew_at_ = 0;
};

}  // namespace sweepd
