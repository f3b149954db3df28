#pragma once

// What sweepd-worker and sweepd-transfer share. The request is JSON on stdin; the answer is JSON lines on
// stdout.

#include "daemon/worker/messages.hpp"

namespace sweepd {

Json read_request(int fd);
/// Takes on the identity, does the operation, and sends its result or its error. Returns the exit status.
int answer_daemon(Operation operation, const std::string& identity,
                  Json (*perform)(Operation, const Json& request));

/// The line that carries a part of an answer, ahead of the result.
std::string encode_part(const Json& part);
void send_to_daemon(const std::string& line);

}  // namespace sweepd
