// Replies, and the public facts in them. A client ignores fields that it does not know.

#include <nlohmann/json.hpp>

#include "common/model/json.h"
#include "common/model/printable.h"
#include "common/wire/stored.h"
#include "common/wire/wire.h"

namespace privsq {
namespace {

using privsq::FromProto;  // Which the overloads below would hide.
using privsq::ToProto;

// Protobuf refuses a string field that is not UTF-8, and the whole message with it.
std::string AsUtf8(const std::string& text) {
  return IsUtf8(text) ? text : Json::parse(DumpJson(text)).get<std::string>();
}

void ToProto(const NoisySize& size, v1::NoisySize* proto) {
  proto->set_rows(size.rows);
  proto->set_scale(size.scale);
}

NoisySize FromProto(const v1::NoisySize& proto) { return {proto.rows(), proto.scale()}; }

void ToProto(const Receipt& receipt, v1::Receipt* proto) {
  ToProto(receipt.cost, proto->mutable_cost());
  ToProto(receipt.remaining, proto->mutable_remaining());
  ToProto(receipt.size, proto->mutable_size());
  proto->set_data_version(receipt.data_version);
  proto->set_tolerance(receipt.tolerance);
  proto->set_strategy(receipt.strategy);
  ToProto(receipt.independent_cost, proto->mutable_independent_cost());
  proto->set_replayed(receipt.replayed);
}

Receipt FromProto(const v1::Receipt& proto) {
  return {.cost = FromProto(proto.cost()),
          .remaining = FromProto(proto.remaining()),
          .size = FromProto(proto.size()),
          .data_version = proto.data_version(),
          .tolerance = proto.tolerance(),
          .strategy = proto.strategy(),
          .independent_cost = FromProto(proto.independent_cost()),
          .replayed = proto.replayed()};
}

std::vector<Value> FromProto(const google::protobuf::RepeatedPtrField<v1::Value>& protos) {
  std::vector<Value> values;
  for (const v1::Value& proto : protos) values.push_back(FromProto(proto));
  return values;
}

// Names the message of each reply.
v1::QueryReply MessageOf(const QueryReply*) { return {}; }
v1::SelectReply MessageOf(const SelectReply*) { return {}; }
v1::QuantileReply MessageOf(const QuantileReply*) { return {}; }
v1::FrequentReply MessageOf(const FrequentReply*) { return {}; }
v1::OpenJobReply MessageOf(const OpenJobReply*) { return {}; }

}  // namespace

void ToProto(const Value& value, v1::Value* proto) {
  if (const auto* truth = std::get_if<bool>(&value)) proto->set_boolean(*truth);
  if (const auto* integer = std::get_if<int64_t>(&value)) proto->set_integer(*integer);
  if (const auto* number = std::get_if<double>(&value)) proto->set_number(*number);
  if (const auto* date = std::get_if<Date>(&value)) proto->set_date(date->days);
  if (const auto* text = std::get_if<std::string>(&value)) {
    IsUtf8(*text) ? proto->set_text(*text) : proto->set_raw_text(*text);
  }
}

Value FromProto(const v1::Value& proto) {
  if (proto.has_boolean()) return proto.boolean();
  if (proto.has_integer()) return int64_t{proto.integer()};
  if (proto.has_number()) return proto.number();
  if (proto.has_date()) return Date{proto.date()};
  if (proto.has_text()) return proto.text();
  if (proto.has_raw_text()) return proto.raw_text();
  return Missing{};
}

void ToProto(const Cost& cost, v1::Cost* proto) {
  proto->set_loss(cost.loss);
  proto->set_delta(cost.delta);
}

Cost FromProto(const v1::Cost& proto) { return {proto.loss(), proto.delta()}; }

void ToProto(const Dataset& dataset, v1::Dataset* proto) {
  proto->set_name(dataset.name);
  proto->set_version(dataset.version);
  proto->set_table_schema(DumpJson(ToJson(dataset.schema)));
  proto->set_epsilon(dataset.guarantee.epsilon);
  proto->set_delta(dataset.guarantee.delta);
  proto->set_max_rows(dataset.max_rows);
  ToProto(dataset.size, proto->mutable_size());
}

absl::StatusOr<Dataset> FromProto(const v1::Dataset& proto) {
  PRIVSQ_ASSIGN_OR_RETURN(Schema schema, ParseSchema(proto.table_schema()));
  return Dataset{.name = proto.name(),
                 .version = proto.version(),
                 .schema = std::move(schema),
                 .guarantee = {proto.epsilon(), proto.delta()},
                 .max_rows = proto.max_rows(),
                 .size = FromProto(proto.size())};
}

void ToProto(const Balance& balance, v1::Balance* proto) {
  ToProto(balance.granted, proto->mutable_granted());
  ToProto(balance.spent, proto->mutable_spent());
  ToProto(balance.remaining, proto->mutable_remaining());
}

Balance FromProto(const v1::Balance& proto) {
  return {FromProto(proto.granted()), FromProto(proto.spent()), FromProto(proto.remaining())};
}

void ToProto(const HistoryEntry& entry, v1::HistoryEntry* proto) {
  proto->set_sequence(entry.sequence);
  proto->set_unix_micros(entry.unix_micros);
  proto->set_analyst(entry.analyst);
  proto->set_request_id(AsUtf8(entry.request_id));
  proto->set_call(entry.call);
  proto->set_summary(AsUtf8(entry.summary));
  ToProto(entry.cost, proto->mutable_cost());
  proto->set_state(entry.state);
}

HistoryEntry FromProto(const v1::HistoryEntry& proto) {
  return {proto.sequence(), proto.unix_micros(), proto.analyst(),         proto.request_id(),
          proto.call(),     proto.summary(),     FromProto(proto.cost()), proto.state()};
}

void ToProto(const HistoryPage& page, v1::HistoryPage* proto) {
  for (const HistoryEntry& entry : page.entries) ToProto(entry, proto->add_entries());
  proto->set_next(page.next);
}

HistoryPage FromProto(const v1::HistoryPage& proto) {
  HistoryPage page{.next = proto.next()};
  for (const v1::HistoryEntry& entry : proto.entries()) page.entries.push_back(FromProto(entry));
  return page;
}

void ToProto(const QueryReply& reply, v1::QueryReply* proto) {
  ToProto(reply.receipt, proto->mutable_receipt());
  for (const Answer& answer : reply.answers) {
    v1::Answer* entry = proto->add_answers();
    entry->mutable_values()->Add(answer.values.begin(), answer.values.end());
    entry->set_margin(answer.margin);
    entry->set_noise_scale(answer.noise_scale);
  }
}

QueryReply FromProto(const v1::QueryReply& proto) {
  QueryReply reply{.receipt = FromProto(proto.receipt())};
  reply.answers.reserve(proto.answers_size());
  for (const v1::Answer& entry : proto.answers()) {
    reply.answers.push_back(
        {{entry.values().begin(), entry.values().end()}, entry.margin(), entry.noise_scale()});
  }
  return reply;
}

void ToProto(const SelectReply& reply, v1::SelectReply* proto) {
  ToProto(reply.receipt, proto->mutable_receipt());
  for (const Pick& pick : reply.picks) {
    v1::Pick* entry = proto->add_picks();
    entry->set_index(pick.index);
    entry->set_cell(pick.cell);
    ToProto(pick.value, entry->mutable_value());
  }
  proto->set_margin(reply.margin);
}

SelectReply FromProto(const v1::SelectReply& proto) {
  SelectReply reply{.margin = proto.margin(), .receipt = FromProto(proto.receipt())};
  for (const v1::Pick& entry : proto.picks())
    reply.picks.push_back({entry.index(), entry.cell(), FromProto(entry.value())});
  return reply;
}

void ToProto(const QuantileReply& reply, v1::QuantileReply* proto) {
  ToProto(reply.receipt, proto->mutable_receipt());
  for (const Value& value : reply.values) ToProto(value, proto->add_values());
  proto->set_margin(reply.margin);
}

QuantileReply FromProto(const v1::QuantileReply& proto) {
  return {FromProto(proto.values()), proto.margin(), FromProto(proto.receipt())};
}

void ToProto(const FrequentReply& reply, v1::FrequentReply* proto) {
  ToProto(reply.receipt, proto->mutable_receipt());
  for (const Value& value : reply.values) ToProto(value, proto->add_values());
  proto->mutable_counts()->Add(reply.counts.begin(), reply.counts.end());
  proto->set_threshold(reply.threshold);
  proto->set_margin(reply.margin);
}

FrequentReply FromProto(const v1::FrequentReply& proto) {
  return {FromProto(proto.values()),
          {proto.counts().begin(), proto.counts().end()},
          proto.threshold(),
          proto.margin(),
          FromProto(proto.receipt())};
}

void ToProto(const OpenJobReply& reply, v1::OpenJobReply* proto) {
  ToProto(reply.receipt, proto->mutable_receipt());
  proto->set_job(reply.job);
  if (reply.view) ToProto(*reply.view, proto->mutable_view());
  proto->set_sampling_rate(reply.sampling_rate);
}

absl::StatusOr<OpenJobReply> FromProto(const v1::OpenJobReply& proto) {
  OpenJobReply reply{.job = proto.job(),
                     .sampling_rate = proto.sampling_rate(),
                     .receipt = FromProto(proto.receipt())};
  if (proto.has_view()) {
    PRIVSQ_ASSIGN_OR_RETURN(reply.view, FromProto(proto.view()));
  }
  return reply;
}

void ToProto(const CloseJobReply& reply, v1::CloseJobReply* proto) {
  ToProto(reply.cost, proto->mutable_cost());
  ToProto(reply.remaining, proto->mutable_remaining());
}

CloseJobReply FromProto(const v1::CloseJobReply& proto) {
  return {FromProto(proto.cost()), FromProto(proto.remaining())};
}

template <typename Reply>
std::string EncodeReply(const Reply& reply) {
  auto proto = MessageOf(&reply);
  ToProto(reply, &proto);
  return proto.SerializeAsString();
}

template <typename Reply>
absl::StatusOr<Reply> DecodeReply(absl::string_view bytes) {
  auto proto = MessageOf(static_cast<const Reply*>(nullptr));
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::DataLossError("a stored reply is damaged");
  }
  return FromProto(proto);
}

template std::string EncodeReply(const QueryReply&);
template std::string EncodeReply(const SelectReply&);
template std::string EncodeReply(const QuantileReply&);
template std::string EncodeReply(const FrequentReply&);
template std::string EncodeReply(const OpenJobReply&);
template absl::StatusOr<QueryReply> DecodeReply(absl::string_view);
template absl::StatusOr<SelectReply> DecodeReply(absl::string_view);
template absl::StatusOr<QuantileReply> DecodeReply(absl::string_view);
template absl::StatusOr<FrequentReply> DecodeReply(absl::string_view);
template absl::StatusOr<OpenJobReply> DecodeReply(absl::string_view);

}  // namespace privsq
