// A read-only web server that is a client of the socket.

#include <arpa/inet.h>
#include <httplib.h>
#include <netinet/tcp.h>
#include <csignal>
#include <cstdio>
#include <future>
#include <mutex>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/api/messages.hpp"
#include "daemon/place/messages.hpp"
#include "daemon/protocol/client.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/operations.hpp"
#include "daemon/protocol/wire.hpp"
#include "daemon/report/feature.hpp"
#include "daemon/report/messages.hpp"
#include "daemon/report/page.hpp"
#include "daemon/report/prometheus.hpp"

namespace sweepd {
namespace {

using HttpQuery = httplib::Request;
using httplib::Response;

/// Of "name:port" or "[::1]:port".
std::string without_port(const std::string& address) {
  return lowercase(address.starts_with('[') ? address.substr(1, address.find(']') - 1)
                                            : address.substr(0, address.find(':')));
}

bool is_ip_address(const std::string& name) {
  in6_addr parsed{};
  return inet_pton(AF_INET, name.c_str(), &parsed) == 1 || inet_pton(AF_INET6, name.c_str(), &parsed) == 1;
}

std::optional<std::int64_t> number_in(const HttpQuery& request, const char* name) {
  if (!request.has_param(name)) return std::nullopt;
  const auto number = parse_integer(request.get_param_value(name));
  if (!number) fail(Fault::kInput, "'{}' must be a whole number", name);
  return number;
}

/// In a time that does not tell how much of it was right.
bool is_same_token(std::string_view given, std::string_view token) {
  unsigned difference = given.size() == token.size() ? 0 : 1;
  for (std::size_t at = 0; at < std::min(given.size(), token.size()); ++at)
    difference |= static_cast<unsigned char>(given[at] ^ token[at]);
  return difference == 0;
}

/// The library's own pool has eight threads, which as many silent connections would take.
class ThreadPerConnection : public httplib::TaskQueue {
  using Accepted =
      decltype(std::declval<httplib::TaskQueue&>().enqueue({}));  // void in its earlier releases.

 public:
  Accepted enqueue(std::function<void()> work) override {
    try {
      std::thread(work).detach();
    } catch (const std::system_error&) {
      work();
    }
    return static_cast<Accepted>(true);
  }
  void shutdown() override {}
};

class Dashboard {
 public:
  Dashboard(std::string socket, Strings hosts, const std::function<void()>& on_visit)
      : socket_(std::move(socket)), hosts_(std::move(hosts)) {
    // An idle connection would be polled; and with the library's SO_REUSEPORT, two servers could share a
    // port.
    server_.set_keep_alive_max_count(1);
    server_.set_socket_options([this](int fd) {
      const int on = 1;
      setsockopt(listener_ = fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      // The kernel then keeps a connection to itself until that has something to say.
      const int seconds = 60;
      setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &seconds, sizeof seconds);
    });
    server_.new_task_queue = [] { return new ThreadPerConnection; };
    server_.set_default_headers({{"X-Content-Type-Options", "nosniff"},
                                 {"Cache-Control", "no-store"},
                                 {"Referrer-Policy", "no-referrer"},
                                 {"Content-Security-Policy", "frame-ancestors 'none'"}});
    server_.set_pre_routing_handler([this, on_visit](const HttpQuery& request, Response& response) {
      if (refuse(request, response)) return httplib::Server::HandlerResponse::Handled;
      on_visit();
      return httplib::Server::HandlerResponse::Unhandled;
    });
    add_routes();
  }

  /// Returns the port.
  int bind(const std::string& address, int port) {
    hosts_.push_back(address);
    const int bound = port == 0                             ? server_.bind_to_any_port(address)
                      : server_.bind_to_port(address, port) ? port
                                                            : -1;
    if (bound < 0)
      fail(Fault::kFailure,
           "cannot listen on port {} of {}; it may be in use, so choose another with --listen", port,
           address);
    listen(listener_, SOMAXCONN);  // The library lets only five connections wait.
    return bound;
  }

  void require(const std::string& token) { token_ = token; }
  bool serve() { return server_.listen_after_bind(); }

  template <typename R>
  [[nodiscard]] Encoded<typename R::Reply> ask(const R& request) const {
    Client client(socket_);
    client.patience = Seconds(5);
    return client.call_encoded(request);
  }

 private:
  /// A browser that brings the token in the URL gets a cookie, for the pages that follow.
  bool admit(const HttpQuery& request, Response& response) const {
    if (token_.empty() || is_same_token(request.get_header_value("Authorization"), "Bearer " + token_))
      return true;
    // A browser keeps no cookies apart by their ports, and several hosts may be tunnelled to one laptop.
    const std::string cookie = formatted("sweepd-{:x}={}", std::hash<std::string>()(token_) & 0xffff, token_);
    if (is_same_token(request.get_param_value("token"), token_)) {
      response.set_header("Set-Cookie", cookie + "; Path=/; Max-Age=31536000; HttpOnly; SameSite=Lax");
      return true;
    }
    return std::ranges::any_of(split(request.get_header_value("Cookie"), ';'),
                               [&](const std::string& given) { return is_same_token(trim(given), cookie); });
  }

  // A name that someone else controls could be pointed at this address, and their page would then read ours.
  bool refuse(const HttpQuery& request, Response& response) const {
    const std::string host = without_port(request.get_header_value("Host"));
    if (host != "localhost" && !is_ip_address(host) && (host.empty() || !is_listed(hosts_, host))) {
      response.status = 403;
      response.set_content("The dashboard does not answer to this name; start it with --allow-host NAME.\n",
                           "text/plain");
    } else if (!admit(request, response)) {
      response.status = 401;
      response.set_header("WWW-Authenticate", "Bearer");
      response.set_content("The dashboard needs its token; open the URL that 'sweepctl dashboard' prints.\n",
                           "text/plain");
    } else if (request.method != "GET" && request.method != "HEAD") {
      response.status = 405;
      response.set_content("The dashboard is read-only.\n", "text/plain");
    }
    return response.status >= 400;
  }

  void add_route(const char* pattern, const char* type,
                 const std::function<std::string(const HttpQuery&)>& answer) {
    server_.Get(pattern, [=](const HttpQuery& request, Response& response) {
      try {
        // The library compresses a plain body with brotli at its slowest, for seconds, beside the benchmarks.
        const auto body = std::make_shared<std::string>(answer(request));
        response.set_content_provider(
            body->size(), type, [body](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
              return offset <= body->size() &&
                     sink.write(body->data() + offset, std::min(length, body->size() - offset));
            });
      } catch (const std::exception& error) {
        response.status = fault_of(error) == Fault::kInput         ? 404
                          : fault_of(error) == Fault::kUnreachable ? 503
                                                                   : 500;
        response.set_content(error.what(), "text/plain; charset=utf-8");
      }
    });
  }

  void add_routes() {
    constexpr const char* kJson = "application/json";
    add_route(R"(/(?:(?:runs|sweeps)/\w{1,20}/?)?)", "text/html; charset=utf-8",
              [](const HttpQuery& /*request*/) { return dashboard_page(); });
    add_route("/metrics", "text/plain; version=0.0.4",
              [this](const HttpQuery& /*request*/) { return prometheus_text(ask(AskMetrics()).decoded()); });
    add_route("/api/status", kJson,
              [this](const HttpQuery& /*request*/) { return dump_json(ask(ShowQueue()).json); });
    add_route("/api/sweeps", kJson,
              [this](const HttpQuery& /*request*/) { return dump_json(ask(AskSweeps()).json); });
    add_route(R"(/api/sweeps/(\w{1,20}))", kJson, [this](const HttpQuery& request) {
      return dump_json(ask(AskSweepPage{{request.matches[1]}, request.get_param_value("benchmark")}).json);
    });
    add_route("/api/alerts", kJson,
              [this](const HttpQuery& /*request*/) { return dump_json(ask(ListAlerts()).json); });
    add_route("/api/runs", kJson, [this](const HttpQuery& request) {
      return dump_json(ask(ListRuns{number_in(request, "limit"), number_in(request, "before")}).json);
    });
    add_route(R"(/api/runs/(\w{1,20})/report)", kJson, [this](const HttpQuery& request) {
      AskReport asked{{request.matches[1]}};
      if (const auto other = number_in(request, "baseline_run")) asked.baseline_run = run_name(*other);
      if (request.has_param("metric")) asked.metric = {request.get_param_value("metric")};
      return ask(asked).decoded();
    });
    add_route(R"(/api/runs/(\w{1,20})/finding)", kJson, [this](const HttpQuery& request) {
      return dump_json(ask(AskFinding{{request.matches[1]}}).json);
    });
    add_route(R"(/api/runs/(\w{1,20})/logs)", kJson, [this](const HttpQuery& request) {
      const ReadLogs asked{.run = {request.matches[1]},
                           .follow = true,
                           .step = number_in(request, "step").value_or(0),
                           .offset = number_in(request, "offset").value_or(0),
                           .tail = number_in(request, "tail")};
      return dump_json(ask(asked).json);
    });
  }

  std::string socket_;
  Strings hosts_;
  std::string token_;  ///< Empty if none is needed.
  int listener_ = -1;
  httplib::Server server_;
};

/// Only while a page is open, and at most once a minute, since it works beside the benchmarks.
class PlaceWatch {
 public:
  explicit PlaceWatch(const ServeDashboard& options) : socket_(options.socket), places_(options.places) {}

  void open_all(bool with_launches) const {
    for (const std::string& place : places_)
      Client(socket_).call(OpenPlace{.history = place, .launches = with_launches});
  }

  void note_visit() {
    const std::lock_guard lock(mutex_);
    const bool is_busy = opening_.valid() && opening_.wait_for(Seconds(0)) != std::future_status::ready;
    if (places_.empty() || is_busy || (opening_.valid() && since_opened_.elapsed() < Seconds(60))) return;
    since_opened_ = {};
    opening_ = std::async(std::launch::async, [this] {
      try {
        open_all(true);
      } catch (const std::exception& error) {
        std::fprintf(stderr, "warning: %s\n", one_line(error.what(), 1000).c_str());
      }
    });
  }

 private:
  std::string socket_;
  Strings places_;
  std::mutex mutex_;
  Stopwatch since_opened_;
  std::future<void> opening_;
};

int run_dashboard(const ServeDashboard& options) {
  const std::string& listen = options.listen;
  const auto port = parse_integer(listen.substr(listen.rfind(':') + 1));
  const std::string address = contains(listen, ":") ? without_port(listen) : "127.0.0.1";
  if (!port || *port < 0 || *port > UINT16_MAX || address.empty())
    fail(Fault::kInput, "--listen must be a port, or an address and a port, as in 127.0.0.1:8765");
  Strings hosts = options.hosts;
  std::transform(hosts.begin(), hosts.end(), hosts.begin(), without_port);
  std::signal(SIGCHLD, SIG_IGN);  // A private daemon that it starts is its child.
  PlaceWatch places(options);
  places.open_all(false);
  Dashboard dashboard(options.socket, hosts, [&places] { places.note_visit(); });
  const std::string token = dashboard.ask(AskDashboardToken()).decoded();
  if (!options.no_token) dashboard.require(token);
  const std::string url = formatted("http://{}:{}/{}", contains(address, ":") ? "[" + address + "]" : address,
                                    dashboard.bind(address, static_cast<int>(*port)),
                                    options.no_token ? "" : "?token=" + url_encoded(token));
  std::puts((options.json ? dump_json({{"url", url}}) : "The dashboard is at " + url).c_str());
  std::fflush(stdout);
  return dashboard.serve() ? 0 : 1;
}

}  // namespace

void add_dashboard_operation(Operations& operations) { operations.add_standalone(run_dashboard); }

}  // namespace sweepd
