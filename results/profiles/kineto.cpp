#include "results/profiles/kineto.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/profiles/loose_json.hpp"
#include "results/profiles/profile_names.hpp"

namespace sweepd {
namespace {

struct TraceEvent {
  std::string_view phase, category, name, process, thread, start, duration, device, correlation, stream;
};

/// The whole microseconds are read apart, because a double cannot hold today's date to the nanosecond.
std::optional<Nanos> nanos_of(std::string_view micros) {
  constexpr std::int64_t kLargest = 4'000'000'000'000'000;
  const auto point = contains_any(micros, {"e", "E", "-"}) ? 0 : std::min(micros.find('.'), micros.size());
  const auto whole = point == 0 ? 0 : parse_integer(micros.substr(0, point));
  const auto rest = point == micros.size() && point > 0 ? 0.0 : parse_number(micros.substr(point));
  if (!whole || !rest || !(std::abs(static_cast<double>(*whole) + *rest) < kLargest)) return std::nullopt;
  return *whole * 1000 + std::llround(*rest * 1000);
}

/// A tool that rewrites a trace may turn 7 into 7.0.
std::string_view without_point(std::string_view id) {
  return id.substr(0, id.ends_with(".0") ? id.size() - 2 : id.size());
}

std::optional<std::int64_t> id_in(std::string_view text) { return parse_integer(without_point(text)); }

void read_arguments(LooseJson& json, TraceEvent& event) {
  for (std::string_view key; json.next_key(key);) {
    const auto value = json.value();
    if (key == "correlation") event.correlation = value;
    if (key == "device") event.device = value;
    if (key == "stream") event.stream = value;
  }
}

TraceEvent read_event(LooseJson& json) {
  TraceEvent event;
  for (std::string_view key; json.next_key(key);) {
    if (key == "args" && json.take('{')) {
      read_arguments(json, event);
    } else if (key == "name") {
      event.name = json.name();
    } else {
      const auto value = json.value();
      if (key == "ph") event.phase = value;
      if (key == "cat") event.category = value;
      if (key == "pid") event.process = value;
      if (key == "tid") event.thread = value;
      if (key == "ts") event.start = value;
      if (key == "dur") event.duration = value;
    }
  }
  return event;
}

std::optional<WorkKind> work_kind_of(std::string_view category) {
  if (is_one_of(category, {"kernel", "Kernel"})) return WorkKind::kKernel;
  if (is_one_of(category, {"gpu_memcpy", "Memcpy"})) return WorkKind::kCopy;
  if (is_one_of(category, {"gpu_memset", "Memset"})) return WorkKind::kFill;
  return std::nullopt;
}

std::optional<SpanKind> span_kind_of(const TraceEvent& event) {
  if (is_one_of(event.category, {"cuda_runtime", "cuda_driver", "Runtime"})) return SpanKind::kCall;
  if (event.category == "python_function") return SpanKind::kPython;
  if (!is_one_of(event.category, {"cpu_op", "Operator", "user_annotation"})) return std::nullopt;
  if (event.name.starts_with("ProfilerStep#")) return SpanKind::kStep;
  return event.category == "user_annotation" ? SpanKind::kRange : SpanKind::kOperator;
}

/// ROCm gives most of its cards one name.
std::string name_of_card(const StringMap& card) {
  std::string name = value_or(card, "name");
  if (!name.empty() && !contains(name, "Radeon Graphics")) return name;
  return formatted("{} with {} compute units and {:.0f} GiB", name.empty() ? "a card" : name,
                   value_or(card, "numSms", "?"),
                   parse_number(value_or(card, "totalGlobalMem")).value_or(0) / kGiB);
}

class KinetoReader {
 public:
  explicit KinetoReader(ByteWindow& window) : window_(window) {}

  Timeline read() {
    bool has_events = false;
    for (LooseJson json = resume(1); true; json = resume(json.position())) {
      std::string_view key;
      if (!json.next_key(key)) {
        if (json.is_lost()) give_up(json);
        break;
      }
      if (key == "traceEvents" && json.take('[')) {
        window_.skip(json.position());
        read_events();
        has_events = true;
        json = resume(0);
      } else {
        read_header(key, json);
        if (json.is_lost()) give_up(json);
      }
    }
    if (!has_events)
      fail(Fault::kInput, "it is JSON without `traceEvents`; save a trace with export_chrome_trace()");
    if (damaged_ > 0)
      timeline_.notes.push_back(formatted("{} could not be read", count_of(damaged_, "event")));
    return std::move(timeline_);
  }

 private:
  LooseJson resume(std::size_t used) {
    window_.skip(used);
    return LooseJson(window_.ahead());
  }

  [[noreturn]] void give_up(const LooseJson& json) const {
    if (!json.is_at_end()) fail(Fault::kInput, "it is damaged, or JSON of another kind than PyTorch's trace");
    if (window_.holds_the_end()) fail_as_cut_off();
    fail(Fault::kInput, "it has an entry of more than {} MiB, so it is no PyTorch trace",
         ByteWindow::kLargestRecord / kMiB);
  }

  void read_header(std::string_view key, LooseJson& json) {
    if (key == "deviceProperties" && json.take('[')) {
      while (!json.is_lost() && json.take('{')) {
        auto card = members_of(json);
        timeline_.cards[static_cast<int>(id_in(card["id"]).value_or(0))] = name_of_card(card);
        json.take(',');
      }
      json.take(']');
    } else if (key == "distributedInfo" && json.take('{')) {
      timeline_.ranks = id_in(members_of(json)["world_size"]);
    } else {
      json.value();
    }
  }

  static StringMap members_of(LooseJson& json) {
    StringMap members;
    for (std::string_view key; json.next_key(key);) members[std::string(key)] = unescaped(json.value());
    return members;
  }

  void read_events() {
    for (LooseJson json = resume(0); true; json = resume(json.position())) {
      if (json.take(',')) continue;
      if (json.take(']')) return window_.skip(json.position());
      const bool opens = json.take('{');
      const auto event = opens ? read_event(json) : TraceEvent{};
      if (json.is_at_end()) give_up(json);
      if (opens && !json.is_lost()) {
        if (event.phase == "X") keep(event);
      } else {
        ++damaged_;
        window_.skip(json.position());
        json = resume(distance_to_next_event());
      }
    }
  }

  std::size_t distance_to_next_event() {
    const auto text = window_.ahead();
    for (auto brace = text.find('{'); brace != std::string_view::npos; brace = text.find('{', brace + 1)) {
      LooseJson json(text.substr(brace + 1, 100));
      if (std::string_view key; json.next_key(key) && is_one_of(key, {"ph", "name"})) return brace;
    }
    fail(Fault::kInput, "its events are damaged, or it is cut off; record it again");
  }

  void keep(const TraceEvent& event) {
    const auto work = work_kind_of(event.category);
    const auto span = work ? std::nullopt : span_kind_of(event);
    if (!work && !span) return;
    const auto start = nanos_of(event.start);
    const auto duration = nanos_of(event.duration);
    if (!start || !duration || *duration < 0) {
      ++damaged_;
      return;
    }
    const auto correlation = id_in(event.correlation).value_or(kNoCorrelation);
    if (work) {
      const auto device = id_in(event.device.empty() ? event.process : event.device).value_or(0);
      timeline_.add(GpuWork{*start, *start + *duration, correlation, name_id(event.name, kernel_key),
                            static_cast<std::int16_t>(device), *work, stream_named(event.stream)});
    } else if (span) {
      thread_.assign(without_point(event.process)).append("/").append(without_point(event.thread));
      timeline_.add(HostSpan{*start, *start + *duration, correlation, name_id(event.name, host_key),
                             timeline_.thread_named(thread_), *span});
    }
  }

  std::uint8_t stream_named(std::string_view name) {
    const NameId id = streams_.id_of(without_point(name));
    return id > UINT8_MAX ? kUnknownStream : static_cast<std::uint8_t>(id);
  }

  /// Most names come thousands of times, so each is tidied once.
  NameId name_id(std::string_view written, std::string (*tidy)(std::string_view)) {
    const auto id = written_.id_of(written);
    if (id == tidied_.size()) tidied_.push_back(timeline_.names.id_of(tidy(unescaped(written))));
    return tidied_[id];
  }

  ByteWindow& window_;
  Timeline timeline_;
  NameTable written_;
  NameTable streams_;
  std::vector<NameId> tidied_{0};
  std::string thread_;
  std::size_t damaged_ = 0;
};

}  // namespace

Timeline read_kineto(ByteWindow& window) { return KinetoReader(window).read(); }

}  // namespace sweepd
