#include "server/curator/gate.h"

namespace privsq {

absl::StatusOr<Gate::Place> Gate::Enter() {
  const std::lock_guard lock(mutex_);
  if (in_flight_ >= places_)
    return absl::ResourceExhaustedError(absl::StrCat(
        "you have ", places_, " requests in flight, which is the limit; send fewer at once"));
  ++in_flight_;
  return Place(this);
}

void Gate::Leave::operator()(Gate* gate) const {
  const std::lock_guard lock(gate->mutex_);
  --gate->in_flight_;
}

Gate::Turn Gate::WaitForTurn() {
  std::unique_lock lock(mutex_);
  turn_freed_.wait(lock, [this] { return free_turns_ > 0; });
  --free_turns_;
  return Turn(this);
}

void Gate::Yield::operator()(Gate* gate) const {
  {
    const std::lock_guard lock(gate->mutex_);
    ++gate->free_turns_;
  }
  gate->turn_freed_.notify_one();
}

}  // namespace privsq
