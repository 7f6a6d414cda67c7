// Requests. On the server, all that is read here comes from an untrusted peer.

#include <google/protobuf/descriptor.h>
#include <google/protobuf/unknown_field_set.h>

#include "common/model/expr_list.h"
#include "common/model/expr_shape.h"
#include "common/model/limits.h"
#include "common/wire/wire.h"

namespace privsq {
namespace {

using privsq::FromProto;  // Which the overloads below would hide.
using privsq::ToProto;

using Nodes = google::protobuf::RepeatedPtrField<v1::Node>;

static_assert(static_cast<int>(Op::kListed) == v1::Node::LISTED);

// Gathers a request's expressions into its `nodes`.
class NodeWriter {
 public:
  explicit NodeWriter(Nodes* nodes) : nodes_(nodes) {}

  uint32_t Add(const Expr& expr) {
    const int32_t index = list_.Add(expr);
    for (int32_t i = nodes_->size(); i < list_.size(); ++i) {
      const ExprNode& node = list_.node(i);
      v1::Node* proto = nodes_->Add();
      proto->set_op(static_cast<v1::Node::Op>(node.op));
      proto->mutable_args()->Add(list_.args(i).begin(), list_.args(i).end());
      if (!node.name.empty()) proto->set_name(node.name);
      for (const Value& value : node.values) ToProto(value, proto->add_values());
      proto->mutable_numbers()->Add(node.numbers.begin(), node.numbers.end());
      proto->mutable_integers()->Add(node.integers.begin(), node.integers.end());
    }
    return index;
  }

  void Add(const Expr& value, const Expr& filter, const std::vector<Key>& keys,
           v1::Statistic* proto) {
    proto->set_value(Add(value));
    proto->set_filter(Add(filter));
    for (const Key& key : keys) proto->add_keys(Add(key.expr()));
  }

  void Add(const Statistic& statistic, v1::Statistic* proto) {
    Add(statistic.value, statistic.filter, statistic.keys, proto);
  }

 private:
  ExprList list_;
  Nodes* nodes_;
};

// A request's `nodes`, as expressions.
class NodeReader {
 public:
  absl::Status Read(const Nodes& nodes) {
    if (nodes.size() > limits::kNodes)
      return BadInput("a request may have at most ", limits::kNodes, " nodes");
    exprs_.reserve(nodes.size());
    for (const v1::Node& proto : nodes) {
      ExprNode node{.op = static_cast<Op>(proto.op()),
                    .name = proto.name(),
                    .numbers = {proto.numbers().begin(), proto.numbers().end()},
                    .integers = {proto.integers().begin(), proto.integers().end()}};
      node.args.reserve(proto.args_size());
      for (const uint32_t arg : proto.args()) {
        PRIVSQ_ASSIGN_OR_RETURN(Expr earlier, At(arg));
        node.args.push_back(std::move(earlier));
      }
      for (const v1::Value& value : proto.values()) node.values.push_back(FromProto(value));
      PRIVSQ_RETURN_IF_ERROR(CheckShape(exprs_.emplace_back(std::move(node)).node()));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Expr> At(uint32_t index) const {
    if (index >= exprs_.size()) return BadInput("node ", index, " is used before it is listed");
    return exprs_[index];
  }

  absl::StatusOr<Statistic> Read(const v1::Statistic& proto) const {
    Statistic statistic = Count();
    if (proto.has_value()) {
      PRIVSQ_ASSIGN_OR_RETURN(statistic.value, At(proto.value()));
    }
    if (proto.has_filter()) {
      PRIVSQ_ASSIGN_OR_RETURN(statistic.filter, At(proto.filter()));
    }
    if (proto.keys_size() > limits::kKeys)
      return BadInput("a statistic may have at most ", limits::kKeys, " keys");
    statistic.keys.reserve(proto.keys_size());
    for (const uint32_t index : proto.keys()) {
      PRIVSQ_ASSIGN_OR_RETURN(Expr key, At(index));
      statistic.keys.emplace_back(std::move(key));
    }
    return statistic;
  }

 private:
  std::vector<Expr> exprs_;
};

void ToProto(const CallOptions& options, v1::CallOptions* proto) {
  proto->set_request_id(options.request_id);
  if (options.max_cost) ToProto(*options.max_cost, proto->mutable_max_cost());
  proto->set_validate_only(options.validate_only);
  proto->set_job(options.job);
}

void ToProto(const Spend& spend, v1::Spend* proto) {
  proto->set_confidence(spend.confidence);
  switch (spend.kind) {
    case Spend::Kind::kTolerance:
      return proto->set_tolerance(spend.amount);
    case Spend::Kind::kMargin:
      return proto->set_margin(spend.amount);
    case Spend::Kind::kEpsilon:
      return proto->set_epsilon(spend.amount);
    case Spend::Kind::kRho:
      return proto->set_rho(spend.amount);
    case Spend::Kind::kCost:
      return ToProto(spend.cost, proto->mutable_cost());
  }
}

absl::StatusOr<Spend> FromProto(const v1::Spend& proto) {
  if (proto.amount_case() == v1::Spend::AMOUNT_NOT_SET)
    return BadInput("give a tolerance, a margin or a budget in `spend`");
  // The kinds are numbered as the fields are, and all fields but one read as 0.
  Spend spend{.kind = static_cast<Spend::Kind>(proto.amount_case()),
              .amount = proto.tolerance() + proto.margin() + proto.epsilon() + proto.rho(),
              .cost = FromProto(proto.cost())};
  if (proto.has_confidence()) spend.confidence = proto.confidence();
  PRIVSQ_RETURN_IF_ERROR(spend.Validate());
  return spend;
}

// Writes the parts that all spending requests have.
template <typename Request, typename Proto>
void WriteCommon(const Request& request, Proto* proto) {
  ToProto(request.options, proto->mutable_options());
  if constexpr (requires { request.spend; }) ToProto(request.spend, proto->mutable_spend());
}

template <typename Request, typename Proto>
absl::Status ReadCommon(const Proto& proto, Request& request, NodeReader& nodes) {
  PRIVSQ_RETURN_IF_ERROR(CheckKnown(proto));
  const v1::CallOptions& options = proto.options();
  request.options = {.request_id = options.request_id(),
                     .validate_only = options.validate_only(),
                     .job = options.job()};
  if (options.has_max_cost()) request.options.max_cost = FromProto(options.max_cost());
  if constexpr (requires { request.spend; }) {
    PRIVSQ_ASSIGN_OR_RETURN(request.spend, FromProto(proto.spend()));
  }
  return nodes.Read(proto.nodes());
}

absl::Status CheckCount(int count, absl::string_view what) {
  if (count <= limits::kStatistics) return absl::OkStatus();
  return BadInput("a request may have at most ", limits::kStatistics, " ", what);
}

}  // namespace

absl::Status CheckKnown(const google::protobuf::Message& message) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection* reflection = message.GetReflection();
  const google::protobuf::Descriptor* type = message.GetDescriptor();
  if (const auto& unknown = reflection->GetUnknownFields(message); !unknown.empty()) {
    return BadInput("this server does not know field ", unknown.field(0).number(), " of ",
                    type->full_name());
  }
  for (int i = 0; i < type->field_count(); ++i) {
    const Field* field = type->field(i);
    const bool nested = field->cpp_type() == Field::CPPTYPE_MESSAGE;
    if (!nested && field->cpp_type() != Field::CPPTYPE_ENUM) continue;
    const bool repeated = field->is_repeated();
    const int count = repeated                               ? reflection->FieldSize(message, field)
                      : reflection->HasField(message, field) ? 1
                                                             : 0;
    for (int item = 0; item < count; ++item) {
      if (nested) {
        PRIVSQ_RETURN_IF_ERROR(CheckKnown(repeated
                                              ? reflection->GetRepeatedMessage(message, field, item)
                                              : reflection->GetMessage(message, field)));
        continue;
      }
      const int value = repeated ? reflection->GetRepeatedEnumValue(message, field, item)
                                 : reflection->GetEnumValue(message, field);
      if (field->enum_type()->FindValueByNumber(value) == nullptr) {
        return BadInput("this server does not know the value ", value, " of ", field->full_name());
      }
    }
  }
  return absl::OkStatus();
}

void ToProto(const QueryRequest& request, v1::QueryRequest* proto) {
  WriteCommon(request, proto);
  NodeWriter nodes(proto->mutable_nodes());
  for (const Statistic& statistic : request.statistics)
    nodes.Add(statistic, proto->add_statistics());
  proto->set_as_shares(request.as_shares);
}

absl::StatusOr<QueryRequest> FromProto(const v1::QueryRequest& proto) {
  PRIVSQ_RETURN_IF_ERROR(CheckCount(proto.statistics_size(), "statistics"));
  QueryRequest request{.as_shares = proto.as_shares()};
  NodeReader nodes;
  PRIVSQ_RETURN_IF_ERROR(ReadCommon(proto, request, nodes));
  request.statistics.reserve(proto.statistics_size());
  for (const v1::Statistic& entry : proto.statistics()) {
    PRIVSQ_ASSIGN_OR_RETURN(Statistic statistic, nodes.Read(entry));
    request.statistics.push_back(std::move(statistic));
  }
  return request;
}

void ToProto(const SelectRequest& request, v1::SelectRequest* proto) {
  WriteCommon(request, proto);
  NodeWriter nodes(proto->mutable_nodes());
  for (const Candidates& candidates : request.candidates) {
    v1::Candidates* entry = proto->add_candidates();
    nodes.Add(candidates.statistic, entry->mutable_statistic());
    entry->set_score(static_cast<v1::Candidates::Score>(candidates.score));
    entry->mutable_reference()->Add(candidates.reference.begin(), candidates.reference.end());
    if (candidates.weight != 1) entry->set_weight(candidates.weight);
    entry->set_offset(candidates.offset);
  }
  if (request.values) {
    v1::ValueCandidates* values = proto->mutable_values();
    values->set_column(request.values->column);
    nodes.Add(request.values->statistic, values->mutable_statistic());
    values->set_rows(static_cast<v1::ValueCandidates::Rows>(request.values->rows));
  }
  proto->set_picks(request.picks);
}

absl::StatusOr<SelectRequest> FromProto(const v1::SelectRequest& proto) {
  PRIVSQ_RETURN_IF_ERROR(CheckCount(proto.candidates_size(), "candidates"));
  SelectRequest request;
  NodeReader nodes;
  PRIVSQ_RETURN_IF_ERROR(ReadCommon(proto, request, nodes));
  request.candidates.reserve(proto.candidates_size());
  for (const v1::Candidates& entry : proto.candidates()) {
    if (entry.score() == v1::Candidates::SCORE_UNSPECIFIED)
      return BadInput("candidates need a `score`");
    PRIVSQ_ASSIGN_OR_RETURN(Statistic statistic, nodes.Read(entry.statistic()));
    request.candidates.push_back({.statistic = std::move(statistic),
                                  .score = static_cast<Candidates::Score>(entry.score()),
                                  .reference = {entry.reference().begin(), entry.reference().end()},
                                  .weight = entry.has_weight() ? entry.weight() : 1,
                                  .offset = entry.offset()});
  }
  if (proto.has_values()) {
    const v1::ValueCandidates& values = proto.values();
    if (values.rows() == v1::ValueCandidates::ROWS_UNSPECIFIED)
      return BadInput("value candidates need `rows`");
    PRIVSQ_ASSIGN_OR_RETURN(Statistic statistic, nodes.Read(values.statistic()));
    request.values = {values.column(), std::move(statistic),
                      static_cast<ValueCandidates::Rows>(values.rows())};
  }
  if (proto.has_picks()) request.picks = proto.picks();
  return request;
}

void ToProto(const QuantileRequest& request, v1::QuantileRequest* proto) {
  WriteCommon(request, proto);
  NodeWriter(proto->mutable_nodes())
      .Add(request.value, request.filter, request.keys, proto->mutable_of());
  proto->mutable_ranks()->Add(request.ranks.begin(), request.ranks.end());
  proto->set_method(static_cast<v1::QuantileRequest::Method>(request.method));
  proto->set_prefix_levels(request.prefix_levels);
}

absl::StatusOr<QuantileRequest> FromProto(const v1::QuantileRequest& proto) {
  QuantileRequest request{.ranks = {proto.ranks().begin(), proto.ranks().end()},
                          .method = static_cast<QuantileRequest::Method>(proto.method()),
                          .prefix_levels = proto.prefix_levels()};
  NodeReader nodes;
  PRIVSQ_RETURN_IF_ERROR(ReadCommon(proto, request, nodes));
  if (!proto.of().has_value()) return BadInput("a quantile needs the value to rank, in `of`");
  PRIVSQ_ASSIGN_OR_RETURN(Statistic of, nodes.Read(proto.of()));
  request.value = of.value;
  request.filter = of.filter;
  request.keys = std::move(of.keys);
  return request;
}

void ToProto(const FrequentRequest& request, v1::FrequentRequest* proto) {
  WriteCommon(request, proto);
  proto->set_column(request.column);
  proto->set_filter(NodeWriter(proto->mutable_nodes()).Add(request.filter));
  proto->set_mode(static_cast<v1::FrequentRequest::Mode>(request.mode));
  proto->set_limit(request.limit);
}

absl::StatusOr<FrequentRequest> FromProto(const v1::FrequentRequest& proto) {
  FrequentRequest request{.column = proto.column(),
                          .mode = static_cast<FrequentRequest::Mode>(proto.mode())};
  NodeReader nodes;
  PRIVSQ_RETURN_IF_ERROR(ReadCommon(proto, request, nodes));
  if (proto.mode() == v1::FrequentRequest::MODE_UNSPECIFIED)
    return BadInput("Frequent needs a `mode`");
  if (proto.has_filter()) {
    PRIVSQ_ASSIGN_OR_RETURN(request.filter, nodes.At(proto.filter()));
  }
  if (proto.has_limit()) request.limit = proto.limit();
  return request;
}

void ToProto(const OpenJobRequest& request, v1::OpenJobRequest* proto) {
  WriteCommon(request, proto);
  ToProto(request.budget, proto->mutable_budget());
  proto->set_title(request.title);
  proto->set_lifetime_seconds(request.lifetime_seconds);
  if (!request.view) return;
  v1::RelabelledView* view = proto->mutable_view();
  view->set_concepts(static_cast<v1::RelabelledView::Concepts>(request.view->concepts));
  for (const std::string& column : request.view->columns) view->add_columns(column);
  view->set_label(NodeWriter(proto->mutable_nodes()).Add(request.view->label));
  view->set_label_column(request.view->label_column);
  view->set_selection_epsilon(request.view->selection_epsilon);
  view->set_view_epsilon(request.view->view_epsilon);
}

absl::StatusOr<OpenJobRequest> FromProto(const v1::OpenJobRequest& proto) {
  OpenJobRequest request{.title = proto.title(), .budget = FromProto(proto.budget())};
  NodeReader nodes;
  PRIVSQ_RETURN_IF_ERROR(ReadCommon(proto, request, nodes));
  if (proto.has_lifetime_seconds()) request.lifetime_seconds = proto.lifetime_seconds();
  if (!proto.has_view()) return request;
  const v1::RelabelledView& view = proto.view();
  if (view.concepts() == v1::RelabelledView::CONCEPTS_UNSPECIFIED)
    return BadInput("a view needs `concepts`");
  PRIVSQ_ASSIGN_OR_RETURN(Expr label, nodes.At(view.label()));
  request.view = {.concepts = static_cast<RelabelledView::Concepts>(view.concepts()),
                  .columns = {view.columns().begin(), view.columns().end()},
                  .label = std::move(label),
                  .label_column = view.label_column(),
                  .selection_epsilon = view.selection_epsilon(),
                  .view_epsilon = view.view_epsilon()};
  return request;
}

}  // namespace privsq
