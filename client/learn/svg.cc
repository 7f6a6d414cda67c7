#include "client/learn/svg.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "common/model/printable.h"

namespace privsq {

std::string EscapeMarkup(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

Svg::Svg(double width, double height)
    : text_(absl::StrFormat(
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
          "font-family=\"sans-serif\" font-size=\"12\">\n",
          width, height)) {
  Box(0, 0, width, height, "#fff");
}

void Svg::Box(double x, double y, double width, double height, absl::string_view colour,
              double opacity, absl::string_view tip) {
  absl::StrAppendFormat(
      &text_, R"(<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s" opacity="%.2f")", x,
      y, width, height, colour, opacity);
  text_ += tip.empty() ? "/>\n" : "><title>" + EscapeMarkup(tip) + "</title></rect>\n";
}

void Svg::Line(const std::vector<std::pair<double, double>>& points, absl::string_view colour,
               double width, bool dashed) {
  text_ += "<polyline points=\"";
  for (const auto& [x, y] : points) absl::StrAppendFormat(&text_, "%.1f,%.1f ", x, y);
  absl::StrAppendFormat(&text_, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%g\"%s/>\n", colour,
                        width, dashed ? " stroke-dasharray=\"5 4\"" : "");
}

void Svg::Text(double x, double y, absl::string_view text, absl::string_view anchor,
               absl::string_view colour, double degrees) {
  absl::StrAppendFormat(
      &text_,
      "<text transform=\"translate(%.1f %.1f) rotate(%g)\" dy=\"4\" text-anchor=\"%s\" "
      "fill=\"%s\">%s</text>\n",
      x, y, degrees, anchor, colour, EscapeMarkup(text));
}

std::string Svg::Finish() && { return std::move(text_) + "</svg>\n"; }

}  // namespace privsq
