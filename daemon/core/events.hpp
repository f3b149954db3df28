#pragma once

#include <functional>
#include <map>
#include <typeindex>
#include <vector>
#include "base/error.hpp"

namespace sweepd {

/// Lets a folder tell others what has happened, without knowing them. An event is a struct that its emitter
/// declares, so a listener uses the emitter's folder, and CMake sees that.
class Events {
 public:
  template <typename Event>
  void on(std::function<void(const Event&)> listener) {
    listeners_[typeid(Event)].push_back(
        [listener = std::move(listener)](const void* event) { listener(*static_cast<const Event*>(event)); });
  }

  /// Calls the listeners at once, in the order in which they were added, and within any transaction that is
  /// open. If one throws, the rest are not called.
  template <typename Event>
  void emit(const Event& event) const {
    for (const Listener& listener : listeners_of(typeid(Event))) listener(&event);
  }

  /// For what cannot be taken back: a listener's error goes to `on_error`, and the rest are still called.
  template <typename Event>
  void emit_to_all(const Event& event, const std::function<void(const Error&)>& on_error) const {
    for (const Listener& listener : listeners_of(typeid(Event))) {
      try {
        listener(&event);
      } catch (const Error& error) {
        on_error(error);
      }
    }
  }

 private:
  using Listener = std::function<void(const void* event)>;

  [[nodiscard]] std::vector<Listener> listeners_of(std::type_index type) const {
    const auto found = listeners_.find(type);
    return found == listeners_.end() ? std::vector<Listener>() : found->second;
  }

  std::map<std::type_index, std::vector<Listener>> listeners_;
};

}  // namespace sweepd
