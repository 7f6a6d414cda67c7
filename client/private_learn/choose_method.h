// Quotes several methods, runs the one that needs the fewest rows, and says what it promises.
#pragma once

#include <string>
#include <vector>

#include "client/learn/learn.h"
#include "client/private_learn/method.h"

namespace privsq {

// The excess error that quotes speak of, unless the request names one.
inline constexpr double kUsualAlpha = 0.05;
// How the note that lists them starts.
inline constexpr char kRowsNeeded[] = "Labelled rows needed";

// `model` comes from StartModel, and `notes` holds any so far.
absl::StatusOr<LearnResult> LearnByBestMethod(Oracle& oracle, const LearnRequest& request,
                                              std::vector<Method> methods, Model model,
                                              std::vector<std::string> notes);

// "5%", for notes.
std::string Percent(double share);

}  // namespace privsq
