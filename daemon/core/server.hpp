#pragma once

#include "base/fd.hpp"
#include "base/identity.hpp"
#include "daemon/core/activity.hpp"
#include "daemon/core/commands.hpp"
#include "daemon/core/host.hpp"
#include "daemon/core/loop.hpp"
#include "daemon/core/stream.hpp"

#include <list>

namespace sweepd {

/// Accepts clients and answers their requests. No client can hold up another.
class Server {
 public:
  Server(Host& host, IdleWatch& activity, const Commands& commands)
      : host_(host), activity_(activity), commands_(commands) {}

  Async<> serve(Loop& loop, Fd listener);

 private:
  Async<> attend(Fd connection);
  Async<> converse(LineStream& stream);
  Async<bool> answer(LineStream& stream, Identity caller, std::string line);
  /// False if there is no room for another client.
  bool make_room();

  Host& host_;
  IdleWatch& activity_;
  const Commands& commands_;
  std::size_t connections_ = 0;
  std::list<int> silent_;  ///< Connections between requests, the longest first.
};

}  // namespace sweepd
