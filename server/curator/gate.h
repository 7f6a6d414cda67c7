// One analyst's share of the server.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "common/model/status.h"

namespace privsq {

// Each analyst has a gate of their own. However many requests one of them sends, only a few compute
// at once, so the processors are shared between analysts and not between requests.
class Gate {
 public:
  struct Leave {
    void operator()(Gate* gate) const;
  };
  struct Yield {
    void operator()(Gate* gate) const;
  };
  using Place = std::unique_ptr<Gate, Leave>;
  using Turn = std::unique_ptr<Gate, Yield>;

  Gate(int places, int turns) : places_(places), free_turns_(turns) {}

  // Held for a request's whole life. Refuses at once if all places are taken.
  absl::StatusOr<Place> Enter();
  // Held while it computes, but not while it waits for the ledger.
  Turn WaitForTurn();

 private:
  const int places_;
  std::mutex mutex_;
  std::condition_variable turn_freed_;
  int in_flight_ = 0;
  int free_turns_;
};

}  // namespace privsq
