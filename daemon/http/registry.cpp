#include "daemon/http/registry.hpp"

#include <unistd.h>
#include "base/fd.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "daemon/http/feature.hpp"
#include "daemon/http/http.hpp"
#include "daemon/protocol/operations.hpp"

namespace sweepd {
namespace {

constexpr const char* kManifestTypes =
    "Accept: application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, "
    "application/vnd.docker.distribution.manifest.v2+json";

std::string challenge_field(const std::string& challenge, const std::string& name) {
  const std::size_t found = challenge.find(name + "=\"");
  if (found == std::string::npos) return "";
  const std::size_t start = found + name.size() + 2;
  return challenge.substr(start, challenge.find('"', start) - start);
}

/// The header that answers a registry's challenge. Empty if the login does not.
std::string authorisation(Http& http, const DigestQuery& query, const RegistryImage& image,
                          const std::string& challenge) {
  std::string basic = query.login.empty() ? "" : "Authorization: Basic " + to_base64(query.login);
  if (!lowercase(challenge).starts_with("bearer")) return basic;
  const std::string realm = challenge_field(challenge, "realm");
  if (!realm.starts_with("https://") && !query.allows_http)
    fail(Fault::kFailure, "the registry wants a login sent without TLS");
  HttpRequest request{.url = realm + (contains(realm, "?") ? "&" : "?") +
                             form_encoded({{"service", challenge_field(challenge, "service")},
                                           {"scope", formatted("repository:{}:pull", image.repository)}})};
  if (!basic.empty()) request.headers = {basic};
  const HttpReply reply = http.send(request);
  if (reply.status == 401 || reply.status == 403) return "";
  if (!reply.ok()) throw failure_in(request, reply);
  const Json granted = parse_json(reply.body);
  return "Authorization: Bearer " + text_member(granted, "token", text_member(granted, "access_token"));
}

std::string digest_over(const char* scheme, const DigestQuery& query, const RegistryImage& image) {
  Http http(query.network, {}, Seconds(60));
  HttpRequest request{.url = formatted("{}://{}/v2/{}/manifests/{}", scheme,
                                       image.registry == "docker.io" ? "index.docker.io" : image.registry,
                                       image.repository, image.tag),
                      .headers = {kManifestTypes}};
  HttpReply reply = http.send(request);
  const std::string header =
      reply.status == 401 ? authorisation(http, query, image, value_or(reply.headers, "www-authenticate"))
                          : "";
  if (!header.empty()) {
    request.headers.push_back(header);
    reply = http.send(request);
  }
  if (reply.status == 404) fail(Fault::kInput, "the registry has no such image; check its name and its tag");
  if (reply.status == 401 || reply.status == 403) {
    fail(Fault::kDenied,
         "{}; set APPTAINER_DOCKER_USERNAME and APPTAINER_DOCKER_PASSWORD, or use 'apptainer registry login'",
         query.login.empty() ? "the registry has no such image, or wants a login for it"
                             : "the registry refused the login");
  }
  if (!reply.ok()) throw failure_in(request, reply);
  return "sha256:" + hash_text(reply.body);
}

}  // namespace

DigestReply look_up_digest(const DigestQuery& query) try {
  const RegistryImage image = registry_image(query.image).value_or(RegistryImage());
  try {
    return {digest_over("https", query, image)};
  } catch (const TransferError&) {
    if (!query.allows_http) throw;
  }
  return {digest_over("http", query, image)};
} catch (const TransferError& error) {
  return {.problem = replace_all(error.what(), "the upload target's ca_file", "SSL_CERT_FILE"),
          .may_pass = error.outcome == Outcome::kPassingFailure};
} catch (const Error& error) {
  return {.problem = error.what()};
}

void add_registry_operations(Operations& operations) {
  operations.add_standalone(+[](const DigestQuery& query) {
    write_all(STDOUT_FILENO, dump_json(look_up_digest(query)), "the digest");
    return 0;
  });
}

}  // namespace sweepd
