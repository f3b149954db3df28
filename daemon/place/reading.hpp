#pragma once

#include "daemon/place/messages.hpp"

namespace sweepd {

PlaceSurvey survey_place(const SurveyPlace& request);
Strings read_entries(const ReadEntries& request);
Strings fetch_bundles(const FetchBundles& request);
Nothing fetch_answers(const FetchAnswers& request);

}  // namespace sweepd
