#include "client/cli/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <csignal>
#include <cwchar>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "common/model/printable.h"

namespace privsq::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

// A second Ctrl-C ends the program at once.
void OnInterrupt(int) {
  interrupted = 1;
  std::signal(SIGINT, SIG_DFL);
}

// How many cells of a terminal the UTF-8 `text` fills.
size_t Width(const std::string& text) {
  if (std::ranges::all_of(text, absl::ascii_isascii)) return text.size();
  static const locale_t kUtf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(kUtf8);
  std::wstring wide(text.size(), L'\0');
  const size_t length = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  const int width = length <= wide.size() ? wcswidth(wide.data(), length) : -1;
  uselocale(before);
  return width < 0 ? text.size() : width;
}

}  // namespace

void PrintLine(absl::string_view text) { std::cout << PrintableLines(text) << '\n'; }

void PrintNote(absl::string_view text) { std::cerr << PrintableLines(text) + '\n'; }

void PrintNotes(const std::vector<std::string>& notes) { std::ranges::for_each(notes, PrintNote); }

void TextTable::AddColumn(std::string heading, Align align) {
  lines_[0].push_back(Printable(heading));
  aligns_.push_back(align);
}

void TextTable::AddRow(std::vector<std::string> cells) {
  cells.resize(aligns_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  lines_.push_back(std::move(cells));
}

void TextTable::Print() const {
  std::vector<size_t> widths(aligns_.size());
  for (const std::vector<std::string>& cells : lines_) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], Width(cells[i]));
  }
  for (const std::vector<std::string>& cells : lines_) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string gap(widths[i] - Width(cells[i]), ' ');
      absl::StrAppend(&line, aligns_[i] == Align::kLeft ? cells[i] + gap : gap + cells[i], "  ");
    }
    std::cout << absl::StripTrailingAsciiWhitespace(line) << '\n';
  }
}

std::string Bar(double share, int width) {
  constexpr const char* kEighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const int eighths =
      share > 0 ? static_cast<int>(std::lround(std::min(share, 1.0) * width * 8)) : 0;
  std::string bar;
  for (int i = 0; i < eighths / 8; ++i) bar += "█";
  return bar + kEighths[eighths % 8];
}

ProgressBar::ProgressBar() : next_draw_(absl::Now() + absl::Milliseconds(300)) {
  std::signal(SIGINT, OnInterrupt);
}

ProgressBar::~ProgressBar() {
  Clear();
  std::signal(SIGINT, SIG_DFL);
}

Progress ProgressBar::callback() {
  return [this](double done, absl::string_view stage) {
    if (interrupted != 0) return absl::CancelledError("interrupted");
    if (absl::Now() < next_draw_ || isatty(STDERR_FILENO) == 0) return absl::OkStatus();
    next_draw_ = absl::Now() + absl::Milliseconds(100);
    drawn_ = true;
    constexpr int kWidth = 24;
    const std::string bar = Bar(done, kWidth);
    const size_t filled = bar.size() / absl::string_view("█").size();
    std::cerr << absl::StrFormat("\r\x1b[K%3.0f%% |%s%s| %s", 100 * done, bar,
                                 std::string(kWidth - filled, ' '), Printable(stage.substr(0, 46)));
    return absl::OkStatus();
  };
}

void ProgressBar::Clear() {
  if (std::exchange(drawn_, false)) std::cerr << "\r\x1b[K";
}

}  // namespace privsq::cli
