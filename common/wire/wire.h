// The model to and from the protocol's messages.
//
// ToProto fills an empty message, and leaves a request's `dataset` to the caller. Reading a request
// refuses unknown fields and enum values at any depth, and expressions of a wrong shape.
#pragma once

#include "common/model/calls.h"
#include "privsq/v1/oracle.pb.h"

namespace privsq {

// Refuses a field or an enum value that this version does not know, in any message.
absl::Status CheckKnown(const google::protobuf::Message& message);

void ToProto(const QueryRequest& request, v1::QueryRequest* proto);
void ToProto(const SelectRequest& request, v1::SelectRequest* proto);
void ToProto(const QuantileRequest& request, v1::QuantileRequest* proto);
void ToProto(const FrequentRequest& request, v1::FrequentRequest* proto);
void ToProto(const OpenJobRequest& request, v1::OpenJobRequest* proto);
absl::StatusOr<QueryRequest> FromProto(const v1::QueryRequest& proto);
absl::StatusOr<SelectRequest> FromProto(const v1::SelectRequest& proto);
absl::StatusOr<QuantileRequest> FromProto(const v1::QuantileRequest& proto);
absl::StatusOr<FrequentRequest> FromProto(const v1::FrequentRequest& proto);
absl::StatusOr<OpenJobRequest> FromProto(const v1::OpenJobRequest& proto);

void ToProto(const QueryReply& reply, v1::QueryReply* proto);
void ToProto(const SelectReply& reply, v1::SelectReply* proto);
void ToProto(const QuantileReply& reply, v1::QuantileReply* proto);
void ToProto(const FrequentReply& reply, v1::FrequentReply* proto);
void ToProto(const OpenJobReply& reply, v1::OpenJobReply* proto);
void ToProto(const CloseJobReply& reply, v1::CloseJobReply* proto);
QueryReply FromProto(const v1::QueryReply& proto);
SelectReply FromProto(const v1::SelectReply& proto);
QuantileReply FromProto(const v1::QuantileReply& proto);
FrequentReply FromProto(const v1::FrequentReply& proto);
absl::StatusOr<OpenJobReply> FromProto(const v1::OpenJobReply& proto);
CloseJobReply FromProto(const v1::CloseJobReply& proto);

void ToProto(const Value& value, v1::Value* proto);
void ToProto(const Cost& cost, v1::Cost* proto);
void ToProto(const Dataset& dataset, v1::Dataset* proto);
void ToProto(const Balance& balance, v1::Balance* proto);
void ToProto(const HistoryEntry& entry, v1::HistoryEntry* proto);
void ToProto(const HistoryPage& page, v1::HistoryPage* proto);
Value FromProto(const v1::Value& proto);
Cost FromProto(const v1::Cost& proto);
absl::StatusOr<Dataset> FromProto(const v1::Dataset& proto);
Balance FromProto(const v1::Balance& proto);
HistoryEntry FromProto(const v1::HistoryEntry& proto);
HistoryPage FromProto(const v1::HistoryPage& proto);

}  // namespace privsq
