// The report's drawings, as inline SVG.
#pragma once

#include <span>
#include <string>

#include "client/synth/model.h"

namespace privsq::synth {

// An error bar reaches this many standard deviations, which covers about 95% of the noise.
inline constexpr double kBarDeviations = 2;

// A figure of the `synthetic` counts as bars, under the measured ones with their error bars.
std::string TableFigure(const Model& model, const Measurement& table,
                        std::span<const double> synthetic);

// A grid of all pairs of columns, in which the measured ones are filled.
std::string RelationGrid(const Model& model);

}  // namespace privsq::synth
