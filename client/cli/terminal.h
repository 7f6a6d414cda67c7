// Output for people. Results go to standard output; notes and progress go to standard error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/oracle/progress.h"

namespace privsq::cli {

// Writes one or more lines. Control characters other than line breaks are shown as escapes.
void PrintLine(absl::string_view text = "");
void PrintNote(absl::string_view text);
void PrintNotes(const std::vector<std::string>& notes);

// Columns of text under headings, aligned.
class TextTable {
 public:
  enum class Align : uint8_t { kLeft, kRight };

  void AddColumn(std::string heading, Align align = Align::kLeft);
  void AddRow(std::vector<std::string> cells);
  void Print() const;

 private:
  std::vector<Align> aligns_;
  std::vector<std::vector<std::string>> lines_ = {{}};  // The headings first.
};

// A bar that fills `share` (0 to 1) of `width` characters.
std::string Bar(double share, int width = 24);

// Shows progress on a terminal once the work has taken a moment, and wipes it at the end. While one
// exists, Ctrl-C stops the work at its next report, so that a job returns what it has not spent.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  Progress callback();
  void Clear();

 private:
  absl::Time next_draw_;
  bool drawn_ = false;
};

}  // namespace privsq::cli
