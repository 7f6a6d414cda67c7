// What a ledger keeps of a call. This header needs no generated code.
#pragma once

#include <string>

#include "common/model/calls.h"

namespace privsq {

// The 32-byte SHA-256 of what a request asks, leaving out its options. It is taken over our own
// versioned encoding, since Protobuf's is not canonical.
std::string Digest(const QueryRequest& request);
std::string Digest(const SelectRequest& request);
std::string Digest(const QuantileRequest& request);
std::string Digest(const FrequentRequest& request);
std::string Digest(const OpenJobRequest& request);

// A reply as its protocol message. `Reply` is that of any call with a Digest.
template <typename Reply>
std::string EncodeReply(const Reply& reply);
template <typename Reply>
absl::StatusOr<Reply> DecodeReply(absl::string_view bytes);

}  // namespace privsq
