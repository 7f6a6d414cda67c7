// Stored request ids are bound to these digests, so the encoding must never change for a request
// that could already be made.

#include <openssl/evp.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <type_traits>

#include "common/model/expr_list.h"
#include "common/wire/stored.h"

namespace privsq {
namespace {

// Writes integers in groups of seven bits, doubles in eight bytes, and each list after its length.
class Encoder {
 public:
  explicit Encoder(absl::string_view call) { Add(absl::StrCat("privsq request 1 ", call)); }

  template <typename... Parts>
  Encoder& Add(const Parts&... parts) {
    (Put(parts), ...);
    return *this;
  }

  std::string Finish() {
    for (int32_t i = 0; i < nodes_.size(); ++i) {
      const ExprNode& node = nodes_.node(i);
      Add(node.op, node.args.size());
      for (const int32_t arg : nodes_.args(i)) Put(arg);
      Add(node.name, node.values, node.numbers, node.integers);
    }
    // Fetching the algorithm takes longer than hashing a small request.
    static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    std::array<unsigned char, 32> digest{};
    if (EVP_Digest(bytes_.data(), bytes_.size(), digest.data(), nullptr, sha256, nullptr) != 1)
      std::abort();
    return {digest.begin(), digest.end()};
  }

 private:
  template <typename Integer>
    requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
  void Put(Integer integer) {
    auto rest = static_cast<uint64_t>(integer);
    for (; rest >= 128; rest >>= 7) bytes_.push_back(static_cast<char>(rest | 128));
    bytes_.push_back(static_cast<char>(rest));
  }
  void Put(double number) {
    const auto bits = std::bit_cast<uint64_t>(number + 0.0);
    std::array<char, 8> bytes{};
    for (int i = 0; i < 8; ++i) bytes[i] = static_cast<char>(bits >> (8 * i));
    bytes_.append(bytes.data(), bytes.size());
  }
  void Put(const std::string& text) {
    Put(text.size());
    bytes_ += text;
  }
  template <typename Item>
  void Put(const std::vector<Item>& items) {
    Put(items.size());
    for (const Item& item : items) Put(item);
  }
  template <typename Item>
  void Put(const std::optional<Item>& item) {
    Put(item.has_value());
    if (item) Put(*item);
  }
  void Put(Missing /*missing*/) {}
  void Put(Date date) { Put(date.days); }
  void Put(const Value& value) {
    Put(value.index());
    std::visit([this](const auto& held) { Put(held); }, value);
  }
  void Put(const Expr& expr) { Put(nodes_.Add(expr)); }
  void Put(const Key& key) { Put(key.expr()); }
  void Put(const Statistic& x) { Add(x.value, x.filter, x.keys); }
  void Put(const Cost& x) { Add(x.loss, x.delta); }
  void Put(const Spend& x) { Add(x.kind, x.amount, x.cost, x.confidence); }
  void Put(const Candidates& x) { Add(x.statistic, x.score, x.reference, x.weight, x.offset); }
  void Put(const ValueCandidates& x) { Add(x.column, x.statistic, x.rows); }
  void Put(const RelabelledView& x) {
    Add(x.concepts, x.columns, x.label, x.label_column, x.selection_epsilon, x.view_epsilon);
  }

  ExprList nodes_;
  std::string bytes_;
};

}  // namespace

std::string Digest(const QueryRequest& request) {
  return Encoder("query").Add(request.statistics, request.spend, request.as_shares).Finish();
}

std::string Digest(const SelectRequest& request) {
  return Encoder("select")
      .Add(request.candidates, request.values, request.picks, request.spend)
      .Finish();
}

std::string Digest(const QuantileRequest& request) {
  return Encoder("quantile")
      .Add(request.value, request.filter, request.keys, request.ranks, request.method,
           request.prefix_levels, request.spend)
      .Finish();
}

std::string Digest(const FrequentRequest& request) {
  return Encoder("frequent")
      .Add(request.column, request.filter, request.mode, request.limit, request.spend)
      .Finish();
}

std::string Digest(const OpenJobRequest& request) {
  return Encoder("job")
      .Add(request.title, request.budget, request.lifetime_seconds, request.view)
      .Finish();
}

}  // namespace privsq
