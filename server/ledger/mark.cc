#include "server/ledger/mark.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/match.h"
#include "common/model/files.h"

namespace privsq {
namespace {

// The file is a header, the sequence and the slots, in this machine's byte order. Slots are aligned
// so that none straddles a disk sector.
constexpr size_t kSequenceAt = 56;
constexpr size_t kSlotsAt = 64;

struct Slot {
  uint64_t key;
  int64_t loss;
  int64_t delta;
  int64_t pure;
};

std::string Header(absl::string_view ledger) {
  std::string header = absl::StrCat("privsq mark 1 ", ledger);
  header.resize(kSequenceAt, '\n');
  return header;
}

}  // namespace

uint64_t Mark::KeyOf(const Account& account) {
  return Fingerprint(absl::StrCat(account.parent, "/", account.name));
}

Cost Mark::Reading::SpentBy(const Account& account) const {
  const auto found = entries.find(KeyOf(account));
  return found == entries.end() ? Cost{} : found->second.spent;
}

std::optional<Mark::Reading> Mark::Read(const std::filesystem::path& file,
                                        absl::string_view ledger) {
  const absl::StatusOr<std::string> image = ReadFile(file);
  if (!image.ok() || image->size() < kSlotsAt || !absl::StartsWith(*image, Header(ledger)))
    return std::nullopt;
  Reading reading;
  std::memcpy(&reading.sequence, image->data() + kSequenceAt, sizeof reading.sequence);
  for (size_t at = kSlotsAt; at + sizeof(Slot) <= image->size(); at += sizeof(Slot)) {
    Slot slot;
    std::memcpy(&slot, image->data() + at, sizeof slot);
    reading.entries[slot.key] = {{std::clamp<int64_t>(slot.loss, 0, kMaxUnits),
                                  std::clamp<int64_t>(slot.delta, 0, kMaxUnits)},
                                 slot.pure != 0};
  }
  return reading;
}

absl::StatusOr<std::unique_ptr<Mark>> Mark::Start(const std::filesystem::path& file,
                                                  absl::string_view ledger, int64_t sequence,
                                                  std::span<const Account> accounts) {
  std::unique_ptr<Mark> mark(new Mark);
  mark->image_ = Header(ledger);
  mark->image_.resize(kSlotsAt);
  PRIVSQ_RETURN_IF_ERROR(mark->Advance(sequence, accounts));
  PRIVSQ_RETURN_IF_ERROR(WriteFile(file, mark->image_, Readers::kOwnerOnly));
  mark->descriptor_ = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  if (mark->descriptor_ < 0) return absl::InternalError(std::strerror(errno));
  return mark;
}

Mark::~Mark() {
  if (descriptor_ < 0) return;
  fdatasync(descriptor_);
  close(descriptor_);
}

absl::Status Mark::Advance(int64_t sequence, std::span<const Account> accounts) {
  if (sequence == 0 && accounts.empty()) return absl::OkStatus();
  if (sequence != 0) std::memcpy(image_.data() + kSequenceAt, &sequence, sizeof sequence);
  size_t end = kSlotsAt;
  for (const Account& account : accounts) {
    const auto [place, added] = slots_.try_emplace(account.id, image_.size());
    if (added) image_.resize(image_.size() + sizeof(Slot));
    const Slot slot{KeyOf(account), account.spent.loss, account.spent.delta,
                    account.cap.delta == 0};
    std::memcpy(image_.data() + place->second, &slot, sizeof slot);
    end = std::max(end, place->second + sizeof slot);
  }
  if (descriptor_ >= 0 && pwrite(descriptor_, image_.data(), end, 0) != static_cast<ssize_t>(end))
    return absl::InternalError(
        absl::StrCat("cannot write the high-water mark: ", std::strerror(errno)));
  return absl::OkStatus();
}

}  // namespace privsq
