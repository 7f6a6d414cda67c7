#include "server/draft/people.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "common/load/text.h"
#include "common/model/parallel.h"

namespace privsq {
namespace {

// A row and its person. Sorting brings each person's rows together, in the file's order.
struct Entry {
  uint64_t low = 0;
  uint32_t high = 0;
  uint32_t row = 0;

  bool SamePerson(const Entry& other) const { return low == other.low && high == other.high; }
  uint64_t Scramble() const {
    const uint64_t mixed = (low + high * 0xc2b2ae3d27d4eb4fU) * 0x9e3779b97f4a7c15U;
    const uint64_t again = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
    return again ^ (again >> 32);
  }
  friend auto operator<=>(const Entry&, const Entry&) = default;
};

// One person must not pass for two: 7, 007 and 7.0 are one id, and addresses have no letter case.
absl::string_view PlainId(absl::string_view id, std::string& storage) {
  if (absl::StrContains(id, '@')) return storage = Folded(id);
  if (!IsAscii(id)) return storage = Composed(id);
  const size_t digits = std::find_if_not(id.begin(), id.end(), absl::ascii_isdigit) - id.begin();
  if (digits == 0) return id;
  if (digits < id.size() &&
      (id[digits] != '.' || id.find_first_not_of('0', digits + 1) != id.npos)) {
    return id;
  }
  const size_t zeros = std::min(id.find_first_not_of('0'), digits - 1);
  return id.substr(zeros, digits - zeros);
}

class EntryMaker {
 public:
  absl::StatusOr<Entry> Make(absl::string_view id, int64_t row) {
    constexpr size_t kInline = 11;
    id = PlainId(id, storage_);
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    if (id.size() <= kInline) {
      std::copy(id.begin(), id.end(), bytes.begin());
      bytes[kInline] = id.size();
    } else if (EVP_DigestInit_ex2(context_.get(), sha_.get(), nullptr) == 1 &&
               EVP_DigestUpdate(context_.get(), id.data(), id.size()) == 1 &&
               EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr) == 1) {
      bytes[kInline] |= 0x80;
    } else {
      return absl::InternalError("OpenSSL could not compute SHA-256");
    }
    Entry entry{.row = static_cast<uint32_t>(row)};
    std::memcpy(&entry.low, bytes.data(), sizeof entry.low);
    std::memcpy(&entry.high, bytes.data() + sizeof entry.low, sizeof entry.high);
    return entry;
  }

 private:
  std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> sha_{EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                                  EVP_MD_free};
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::string storage_;
};

void Choose(std::span<const Entry> own, int64_t max_rows, People& people) {
  const auto rows = static_cast<int64_t>(own.size());
  const int64_t kept = std::min(rows, max_rows);
  const auto start = static_cast<int64_t>(own[0].Scramble() % rows);
  for (int64_t i = 0; i < kept; ++i) people.kept[own[(i * rows + start) / kept].row] = true;
  people.one_each[own[start].row] = true;
  ++people.count;
  people.cut += rows > kept;
  people.most_rows = std::max(people.most_rows, rows);
}

}  // namespace

absl::StatusOr<People> FindPeople(Source& source, size_t column, int64_t max_rows,
                                  const std::vector<std::string>& missing_values) {
  constexpr int kPartBits = 8;
  std::vector<std::vector<Entry>> parts(1 << kPartBits);
  std::vector<std::vector<Entry>> fresh(Workers());
  std::vector<Mishaps> nameless(Workers());
  People people;
  const auto read = [&](Batch& batch, int worker) -> absl::Status {
    EntryMaker maker;
    fresh[worker].clear();
    nameless[worker] = {};
    for (size_t row = 0; row < batch.rows(); ++row) {
      const absl::string_view id = Trim(batch.cell(row, column));
      if (id.empty() || std::count(missing_values.begin(), missing_values.end(), id) != 0) {
        nameless[worker].Add(batch.line(row), id);
        continue;
      }
      PRIVSQ_ASSIGN_OR_RETURN(fresh[worker].emplace_back(), maker.Make(id, batch.first_row + row));
    }
    return absl::OkStatus();
  };
  const auto deal = [&](Batch&, int worker) {
    for (const Entry& entry : fresh[worker]) {
      parts[entry.Scramble() >> (64 - kPartBits)].push_back(entry);
    }
    people.nameless.Merge(nameless[worker]);
    return absl::OkStatus();
  };
  PRIVSQ_ASSIGN_OR_RETURN(const int64_t rows, source.Pass("finding people", read, deal));

  ParallelFor(1 << kPartBits,
              [&parts](int64_t part, int) { std::sort(parts[part].begin(), parts[part].end()); });
  people.kept.resize(rows);
  people.one_each.resize(rows);
  for (const std::vector<Entry>& part : parts) {
    for (size_t first = 0, end = 0; first < part.size(); first = end) {
      while (end < part.size() && part[end].SamePerson(part[first])) ++end;
      Choose(std::span(part).subspan(first, end - first), max_rows, people);
    }
  }
  return people;
}

}  // namespace privsq
