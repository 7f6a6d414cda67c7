// The base of oracles that answer by rewriting Query and Select for another oracle.
#pragma once

#include <string>

#include "client/oracle/oracle.h"

namespace privsq {

// It has Select if its parent has. A job opened on it reserves nothing, so open one on the parent.
class DerivedOracle : public ExtendedOracle {
 public:
  ExtendedOracle* extended() final { return parent_.extended() == nullptr ? nullptr : this; }

  absl::StatusOr<QuantileReply> Quantile(const QuantileRequest&) final { return Unsupported(); }
  absl::StatusOr<FrequentReply> Frequent(const FrequentRequest&) final { return Unsupported(); }
  absl::StatusOr<CloseJobReply> CloseJob(const std::string&) final { return Unsupported(); }
  absl::StatusOr<OpenJobReply> OpenJob(const OpenJobRequest& request) final {
    if (request.view) return Unsupported();
    return OpenJobReply();
  }

 protected:
  explicit DerivedOracle(Oracle& parent) : parent_(parent) {}

  Oracle& parent() const { return parent_; }
  absl::StatusOr<SelectReply> SelectOnParent(const SelectRequest& request) const {
    if (parent_.extended() == nullptr) return Unsupported();
    return parent_.extended()->Select(request);
  }
  static absl::Status Unsupported() {
    return absl::UnimplementedError("an oracle derived from another does not have this call");
  }

 private:
  Oracle& parent_;
};

}  // namespace privsq
