#include "common/model/json.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "common/model/expr_list.h"
#include "common/model/expr_shape.h"
#include "common/model/limits.h"

namespace privsq {
namespace {

constexpr int kDeepestJson = 64;

// The parser does not recurse, but copying and printing its result do.
bool TooDeep(absl::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= kDeepestJson; ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (!quoted) depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
  }
  return depth > kDeepestJson;
}

// The member, or null if it is absent or `json` is no object.
const Json& Member(const Json& json, const char* name) {
  static const Json& null = *new Json;
  const auto found = json.find(name);
  return found == json.end() ? null : *found;
}

absl::StatusOr<Type> TypeFromJson(const Json& json) {
  if (json.is_null()) return Type::kString;
  for (const Type type :
       {Type::kInteger, Type::kNumber, Type::kBoolean, Type::kDate, Type::kString}) {
    if (json.is_string() && absl::AsciiStrToLower(json.get<std::string>()) == TypeName(type))
      return type;
  }
  if (json == "year") return Type::kInteger;
  return BadInput("the type ", DumpJson(json),
                  " is not one of integer, number, boolean, date and string");
}

absl::Status ReadConstraint(const std::string& name, const Json& json, Field& field) {
  if (name == "required") {
    PRIVSQ_ASSIGN_OR_RETURN(const Value required, ValueFromJson(json, Type::kBoolean));
    field.required = required == Value(true);
  } else if (name == "minimum" || name == "maximum") {
    PRIVSQ_ASSIGN_OR_RETURN((name == "minimum" ? field.minimum : field.maximum),
                            ValueFromJson(json, field.type));
  } else if (name == "enum") {
    if (!json.is_array() || json.empty())
      return BadInput("it must be a list of at least one value");
    for (const Json& level : json) {
      PRIVSQ_ASSIGN_OR_RETURN(field.levels.emplace_back(), ValueFromJson(level, field.type));
    }
  } else if (name == "maxLength") {
    if (!json.is_number_unsigned() || json > limits::kTextBytes) {
      return BadInput("it must be from 1 to ", limits::kTextBytes);
    }
    field.max_length = json.get<int32_t>();
  } else if (name != "unique" && name != "pattern" && name != "minLength") {
    // A misspelt bound must not pass for no bound.
    return BadInput(
        "there is no such constraint; use required, minimum, maximum, enum or maxLength");
  }
  return absl::OkStatus();
}

absl::Status ReadField(const Json& json, Field& field) {
  PRIVSQ_ASSIGN_OR_RETURN(field.type, TypeFromJson(Member(json, "type")));
  for (const char* name : {"required", "minimum", "maximum", "enum", "maxLength"}) {
    if (json.contains(name)) return BadInput("\"", name, "\" belongs inside \"constraints\"");
  }
  const Json& constraints = Member(json, "constraints");
  if (!constraints.is_null() && !constraints.is_object())
    return BadInput("\"constraints\" must be an object");
  for (const auto& [name, constraint] : constraints.items()) {
    PRIVSQ_RETURN_IF_ERROR(Within(name, ReadConstraint(name, constraint, field)));
  }
  return absl::OkStatus();
}

// In an expression, JSON's own types tell constants apart, and a date is {"date": "2020-01-31"}.
Json ConstantToJson(const Value& value) {
  return TypeOf(value) == Type::kDate ? Json{{"date", ToJson(value)}} : ToJson(value);
}

absl::StatusOr<Value> ConstantFromJson(const Json& json) {
  if (json.is_object()) return ValueFromJson(Member(json, "date"), Type::kDate);
  return ValueFromJson(json, json.is_boolean()          ? Type::kBoolean
                             : json.is_number_integer() ? Type::kInteger
                             : json.is_number()         ? Type::kNumber
                                                        : Type::kString);
}

absl::StatusOr<Expr> Earlier(const std::vector<Expr>& nodes, const Json& index) {
  if (!index.is_number_integer() || index < 0 || index >= nodes.size()) {
    return BadInput("an expression refers to a node that does not come before it");
  }
  return nodes[index.get<size_t>()];
}

absl::StatusOr<Expr> NodeFromJson(const Json& json, const std::vector<Expr>& nodes) {
  const Json& name = Member(json, "op");
  const std::optional<Op> op = name.is_string() ? OpNamed(name.get<std::string>()) : std::nullopt;
  if (!op) return BadInput("an expression has the unknown operation ", DumpJson(name));
  ExprNode node{.op = *op};
  if (const Json& column = Member(json, "name"); column.is_string())
    node.name = column.get<std::string>();
  for (const Json& arg : Member(json, "args")) {
    PRIVSQ_ASSIGN_OR_RETURN(Expr earlier, Earlier(nodes, arg));
    node.args.push_back(std::move(earlier));
  }
  for (const Json& value : Member(json, "values")) {
    PRIVSQ_ASSIGN_OR_RETURN(node.values.emplace_back(), ConstantFromJson(value));
  }
  for (const Json& number : Member(json, "numbers")) {
    if (!number.is_number()) return BadInput(DumpJson(number), " is not a number");
    node.numbers.push_back(number.get<double>());
  }
  for (const Json& integer : Member(json, "integers")) {
    if (!integer.is_number_integer()) return BadInput(DumpJson(integer), " is not an integer");
    node.integers.push_back(integer.get<int64_t>());
  }
  Expr expr(std::move(node));
  PRIVSQ_RETURN_IF_ERROR(CheckShape(expr.node()));
  return expr;
}

}  // namespace

absl::StatusOr<Json> ParseJson(absl::string_view text) {
  if (TooDeep(text)) return BadInput("the JSON is nested more than ", kDeepestJson, " deep");
  try {
    return Json::parse(text.begin(), text.end());
  } catch (const Json::exception& error) {
    const absl::string_view message =
        error.what();  // "[json.exception...] parse error at line ..."
    return BadInput("not valid JSON: ", message.substr(message.find(' ') + 1, 300));
  }
}

std::string DumpJson(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json ToJson(const Value& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return IsMissing(value) ? Json() : Json(ToString(value));
}

absl::StatusOr<Value> ValueFromJson(const Json& json, Type type) {
  if (json.is_null()) return Value();
  // The specification lets a value of any type be written as a string.
  const std::string text = json.is_string() ? json.get<std::string>() : DumpJson(json);
  if (json.is_primitive()) {
    if (std::optional<Value> value = ParseValue(text, type)) return *std::move(value);
  }
  return BadInput(DumpJson(json).substr(0, 200), " is not of type ", TypeName(type),
                  type == Type::kDate ? " (write YYYY-MM-DD)" : "");
}

Json ToJson(const Schema& schema) {
  Json fields = Json::array();
  for (const Field& field : schema.fields) {
    Json constraints = Json::object();
    if (field.required) constraints["required"] = true;
    if (!IsMissing(field.minimum)) constraints["minimum"] = ToJson(field.minimum);
    if (!IsMissing(field.maximum)) constraints["maximum"] = ToJson(field.maximum);
    for (const Value& level : field.levels) constraints["enum"].push_back(ToJson(level));
    if (field.max_length) constraints["maxLength"] = *field.max_length;
    Json& json = fields.emplace_back();
    json["name"] = field.name;
    json["type"] = std::string(TypeName(field.type));
    if (!constraints.empty()) json["constraints"] = std::move(constraints);
  }
  Json json;
  json["fields"] = std::move(fields);
  json["missingValues"] = schema.missing_values;
  return json;
}

absl::StatusOr<Schema> SchemaFromJson(const Json& json) {
  const Json& fields = Member(json, "fields");
  if (!fields.is_array()) return BadInput("a schema is a JSON object with a list of \"fields\"");
  Schema schema;
  for (const Json& entry : fields) {
    const Json& name = Member(entry, "name");
    if (!name.is_string()) return BadInput("field ", schema.fields.size() + 1, " has no \"name\"");
    Field& field = schema.fields.emplace_back(Field{.name = name.get<std::string>()});
    PRIVSQ_RETURN_IF_ERROR(
        Within(absl::StrCat("field \"", field.name, "\""), ReadField(entry, field)));
  }
  if (const Json& markers = Member(json, "missingValues"); !markers.is_null()) {
    schema.missing_values.clear();
    for (const Json& marker : markers) {
      if (!marker.is_string() && !marker.is_number())
        return BadInput("\"missingValues\" must be a list of strings");
      schema.missing_values.push_back(marker.is_string() ? marker.get<std::string>()
                                                         : DumpJson(marker));
    }
  }
  PRIVSQ_RETURN_IF_ERROR(schema.Validate());
  return schema;
}

absl::StatusOr<Schema> ParseSchema(absl::string_view text) {
  PRIVSQ_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  return SchemaFromJson(json);
}

Json ToJson(const std::vector<Expr>& expressions) {
  ExprList list;
  Json roots = Json::array();
  for (const Expr& expr : expressions) roots.push_back(list.Add(expr));
  Json nodes = Json::array();
  for (int32_t i = 0; i < list.size(); ++i) {
    const ExprNode& node = list.node(i);
    Json& json = nodes.emplace_back();
    json["op"] = std::string(OpName(node.op));
    if (node.op == Op::kColumn) json["name"] = node.name;
    for (const int32_t arg : list.args(i)) json["args"].push_back(arg);
    for (const Value& value : node.values) json["values"].push_back(ConstantToJson(value));
    if (!node.numbers.empty()) json["numbers"] = node.numbers;
    if (!node.integers.empty()) json["integers"] = node.integers;
  }
  Json json;
  json["nodes"] = std::move(nodes);
  json["roots"] = std::move(roots);
  return json;
}

absl::StatusOr<std::vector<Expr>> ExprsFromJson(const Json& json) {
  if (!Member(json, "nodes").is_array() || !Member(json, "roots").is_array()) {
    return BadInput("expressions need lists of \"nodes\" and \"roots\"");
  }
  std::vector<Expr> nodes;
  for (const Json& entry : Member(json, "nodes")) {
    PRIVSQ_ASSIGN_OR_RETURN(Expr node, NodeFromJson(entry, nodes));
    nodes.push_back(std::move(node));
  }
  std::vector<Expr> roots;
  for (const Json& index : Member(json, "roots")) {
    PRIVSQ_ASSIGN_OR_RETURN(Expr root, Earlier(nodes, index));
    roots.push_back(std::move(root));
  }
  return roots;
}

}  // namespace privsq
