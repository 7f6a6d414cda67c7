// `privsq barrier`.

#include "absl/strings/str_format.h"
#include "client/cli/command.h"
#include "client/cli/terminal.h"
#include "client/learn/barrier/barrier.h"
#include "common/model/files.h"

namespace privsq::cli {
namespace {

class BarrierCommand final : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("--bits", &request_.most_bits, "The most bits in a row");
    flags.Add("--tolerance", &request_.tolerance, "Of every query");
    flags.Add("--trials", &request_.trials, "Hidden parities for each number of bits");
    flags.Add("--seed", &seed_, "Decides the parities and the rows");
    flags.Add("--plot", &plot_, "Write an SVG plot").Placeholder("FILE");
  }

  absl::Status Run() override {
    ProgressBar bar;
    request_.seed = seed_;
    request_.progress = bar.callback();
    PRIVSQ_ASSIGN_OR_RETURN(const std::vector<BarrierPoint> points, RunBarrier(request_));
    bar.Clear();
    TextTable table;
    for (const char* heading :
         {"bits", "queries, singly", "queries, in groups", "lower bound", "raw rows"}) {
      table.AddColumn(heading, TextTable::Align::kRight);
    }
    for (const BarrierPoint& point : points) {
      table.AddRow({absl::StrCat(point.bits), absl::StrCat(point.one_at_a_time),
                    absl::StrCat(point.in_groups), absl::StrFormat("%.1f", point.lower_bound),
                    absl::StrCat(point.rows)});
    }
    table.Print();
    PrintNote(absl::StrCat("Medians over ", request_.trials,
                           " hidden parities, on generated rows, at tolerance ", request_.tolerance,
                           "."));
    return plot_.empty() ? absl::OkStatus() : WriteFile(plot_, BarrierPlot(points));
  }

 private:
  BarrierRequest request_;
  int64_t seed_ = 1;
  std::string plot_;
};

const Registration<BarrierCommand> kBarrier(
    "barrier", "Show what statistical queries cannot learn (local and free)", Section::kLearn,
    "privsq barrier --plot barrier.svg");

}  // namespace
}  // namespace privsq::cli
