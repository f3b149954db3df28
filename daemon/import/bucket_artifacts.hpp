#pragma once

#include "daemon/http/http.hpp"
#include "sweeps/spec/ci.hpp"

namespace sweepd {

/// PyTorch's own runners put their artifacts straight into a bucket, and not on GitHub.
class BucketArtifacts {
 public:
  /// `url` is the bucket's. Requests are signed if there are keys.
  BucketArtifacts(Http& http, const std::string& url, const CiInfo& ci, const Variables& credentials);

  Strings list();
  void download(const std::string& name, int fd);

 private:
  HttpReply get(const std::string& path, int save_to = -1);

  Http& http_;
  std::string url_;
  std::string prefix_;
  const Variables& credentials_;
};

}  // namespace sweepd
