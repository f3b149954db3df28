#include "daemon/import/bucket_artifacts.hpp"

#include <pugixml.hpp>

#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "sweeps/read/upload_sections.hpp"

namespace sweepd {

BucketArtifacts::BucketArtifacts(Http& http, const std::string& url, const CiInfo& ci,
                                 const Variables& credentials)
    : http_(http),
      url_(url.ends_with('/') ? url : url + "/"),
      prefix_(formatted("{}/{}/{}/artifact/", ci.repo, ci.run_id, ci.attempt)),
      credentials_(credentials) {}

HttpReply BucketArtifacts::get(const std::string& path, int save_to) {
  HttpRequest request{.url = url_ + path,
                      .save_to = save_to,
                      .user = value_or(credentials_, "AWS_ACCESS_KEY_ID"),
                      .password = value_or(credentials_, "AWS_SECRET_ACCESS_KEY")};
  if (request.user.empty()) return http_.require(request);
  request.aws_region = UploadTarget().region;
  request.headers.push_back("x-amz-content-sha256: " + hash_text(""));
  if (credentials_.contains("AWS_SESSION_TOKEN"))
    request.headers.push_back("x-amz-security-token: " + credentials_.at("AWS_SESSION_TOKEN"));
  return http_.require(request);
}

Strings BucketArtifacts::list() {
  Strings names;
  for (std::string after;;) {
    const std::string xml = get("?list-type=2&prefix=" + url_encoded(prefix_) +
                                (after.empty() ? "" : "&start-after=" + url_encoded(after)))
                                .body;
    pugi::xml_document page;
    page.load_buffer(xml.data(), xml.size());
    const std::string before = after;
    for (const pugi::xml_node& entry : page.document_element().children("Contents")) {
      after = entry.child_value("Key");
      if (after.starts_with(prefix_) && after.find('/', prefix_.size()) == std::string::npos)
        names.push_back(after.substr(prefix_.size()));
    }
    if (xml_text(xml, "IsTruncated") != "true" || after <= before) return names;
  }
}

void BucketArtifacts::download(const std::string& name, int fd) { get(url_encoded(prefix_ + name, "/"), fd); }

}  // namespace sweepd
