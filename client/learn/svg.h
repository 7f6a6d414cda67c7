// A small SVG drawing. All text is escaped.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace privsq {

// `text` as the content of an HTML or SVG element, with control characters shown as escapes.
std::string EscapeMarkup(absl::string_view text);

class Svg {
 public:
  Svg(double width, double height);

  // `tip` shows when the pointer rests on the box.
  void Box(double x, double y, double width, double height, absl::string_view colour,
           double opacity = 1, absl::string_view tip = "");
  void Line(const std::vector<std::pair<double, double>>& points, absl::string_view colour,
            double width = 1, bool dashed = false);
  // `anchor` is "start", "middle" or "end". `y` is the middle of the line.
  void Text(double x, double y, absl::string_view text, absl::string_view anchor = "start",
            absl::string_view colour = "#222", double degrees = 0);

  std::string Finish() &&;

 private:
  std::string text_;
};

}  // namespace privsq
