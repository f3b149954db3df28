#include "results/formats/requests.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "results/identity/work.hpp"

namespace sweepd {

std::optional<double> Requests::error_rate() const {
  if (succeeded == 0.0) return 1;
  if (!succeeded || !failed) return failed == 0.0 ? failed : std::nullopt;
  return *failed / (*succeeded + *failed);
}

void Requests::note_work(Settings& settings) const {
  settings.add_work(kInputLength, input_length);
  settings.add_work(kOutputLength, output_length);
  if (is_count_fixed) settings.add_work(kCompleted, succeeded);
  if (const auto share = error_rate()) settings.add_work(kSuccessRate, 1 - *share);
}

std::optional<double> amount_in(const Json& value) {
  return value.is_number() && value >= 0 ? std::optional(value.get<double>()) : std::nullopt;
}

Requests requests_of_vllm(const Json& record) {
  Requests requests{.succeeded = amount_in(member(record, "completed")),
                    .failed = amount_in(member(record, "failed")),
                    .is_count_fixed = true};
  const auto count_as_failed = [&](double count) {
    requests.failed = std::max(requests.failed.value_or(0), count);
  };
  if (const Json& errors = member(record, "errors"); errors.is_array())
    count_as_failed(static_cast<double>(std::count_if(errors.begin(), errors.end(), [](const Json& error) {
      return error.is_string() && !error.get_ref<const std::string&>().empty();
    })));
  const double completed = requests.succeeded.value_or(0);
  if (const auto sent = amount_in(member(record, "num_prompts")); sent && requests.succeeded)
    count_as_failed(*sent - completed);
  const auto mean_of = [&](const char* total) {
    const auto tokens = amount_in(member(record, total));
    return tokens && completed > 0 ? std::optional(*tokens / completed) : std::nullopt;
  };
  requests.input_length = mean_of("total_input_tokens");
  requests.output_length = mean_of("total_output_tokens");
  return requests;
}

}  // namespace sweepd
