#pragma once

#include <memory>
#include <optional>

#include "base/error.hpp"
#include "daemon/http/outcome.hpp"

namespace sweepd {

/// Why a transfer stopped, and whether trying again can help.
class TransferError : public Error {
 public:
  TransferError(Outcome kind, const std::string& message) : Error(Fault::kFailure, message), outcome(kind) {}

  Outcome outcome;
  Seconds retry_after{0};
  bool is_in_doubt = false;
};

struct FileRange {
  int fd = -1;
  Bytes offset = 0;
  Bytes size = 0;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  Strings headers;
  std::string body;
  std::optional<FileRange> file;  ///< In place of the body.
  int save_to = -1;               ///< For the body of a successful reply.
  std::string user;
  std::string password;
  std::string aws_region;  ///< If set, the request is signed for S3 with those two.
};

struct HttpReply {
  long status = 0;
  StringMap headers;  ///< By lower-case name.
  std::string body;
  int tries = 0;  ///< More than one if libcurl sent the request again, after a try that went unanswered.

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
};

/// One connection, kept open. It verifies TLS, speaks only HTTP and HTTPS, and follows no redirect.
class Http {
 public:
  Http(const Variables& network, Path ca_file, Seconds stall);

  /// Throws TransferError if there is no reply.
  HttpReply send(const HttpRequest& request);
  /// Also for a reply that is no success.
  HttpReply require(const HttpRequest& request);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
  Path ca_file_;
  Seconds stall_;
};

/// What a reply that is no success means.
TransferError failure_in(const HttpRequest& request, const HttpReply& reply);
std::string form_encoded(const std::vector<std::pair<std::string, std::string>>& fields);
/// The text of the first element of that name in an XML reply.
std::string xml_text(const std::string& xml, const char* name);

}  // namespace sweepd
