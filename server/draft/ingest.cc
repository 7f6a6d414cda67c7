#include "server/draft/ingest.h"

#include <algorithm>

#include "common/load/encode.h"
#include "common/model/printable.h"
#include "server/draft/columns.h"
#include "server/draft/draft.h"
#include "server/draft/people.h"

namespace privsq {
namespace {

// The fields that are to be drafted.
struct Gaps {
  std::vector<Gap> gaps;
  std::vector<size_t> indexes;  // In the schema.
};

Gaps FindGaps(const PartialSchema& partial) {
  Gaps found;
  for (size_t i = 0; i < partial.schema.fields.size(); ++i) {
    const Field& field = partial.schema.fields[i];
    const Gap gap = {field,
                     std::count(partial.untyped.begin(), partial.untyped.end(), field.name) == 0};
    if (!NeedsDraft(gap)) continue;
    found.gaps.push_back(gap);
    found.indexes.push_back(i);
  }
  return found;
}

absl::StatusOr<Source> OpenSource(const IngestRequest& request) {
  Expected expected;
  bool twice = !request.schema || !request.settings.person.empty();
  if (request.schema) {
    for (const Field& field : request.schema->schema.fields) expected.names.push_back(field.name);
    twice |= request.draft_share != 0 && !FindGaps(*request.schema).gaps.empty();
  }
  return Source::Open(request.file, request.settings.read, expected,
                      twice ? std::optional(request.scratch) : std::nullopt, request.progress);
}

absl::StatusOr<std::vector<Field>> DraftFrom(Source& source, const Columns& columns,
                                             const Gaps& gaps, RowChoice choice, Cost cost,
                                             DraftNoise& noise) {
  std::vector<ColumnTally> tallies;
  std::vector<size_t> places;
  for (size_t i = 0; i < gaps.gaps.size(); ++i) {
    const Gap& gap = gaps.gaps[i];
    tallies.emplace_back(gap.typed ? std::optional(gap.field.type) : std::nullopt,
                         columns.partial.schema.missing_values, source.options(),
                         source.number_style());
    places.push_back(columns.places[gaps.indexes[i]]);
  }
  PRIVSQ_RETURN_IF_ERROR(TallyColumns(source, places, choice, tallies));
  return Draft(gaps.gaps, tallies, cost, noise);
}

// Analysts have no use for ids, and grouping or filtering by them would single people out.
Columns WithoutPerson(Columns columns) {
  for (size_t i = columns.places.size(); i-- > 0;) {
    if (columns.places[i] != columns.person) continue;
    columns.places.erase(columns.places.begin() + i);
    columns.partial.schema.fields.erase(columns.partial.schema.fields.begin() + i);
  }
  return columns;
}

absl::StatusOr<Ingested> IngestFile(const IngestRequest& request, Random& random) {
  const DataSettings& settings = request.settings;
  PRIVSQ_ASSIGN_OR_RETURN(Source source, OpenSource(request));
  PRIVSQ_ASSIGN_OR_RETURN(const Columns all,
                          MatchColumns(source.layout(), request.schema, settings.person));
  Columns columns = WithoutPerson(all);
  Schema& schema = columns.partial.schema;
  if (schema.fields.empty()) return BadInput("it has no columns to load");
  PRIVSQ_RETURN_IF_ERROR(schema.Validate());

  const Gaps gaps = request.draft_share == 0 ? Gaps{} : FindGaps(columns.partial);
  Cost cost;
  if (!gaps.gaps.empty()) {
    PRIVSQ_ASSIGN_OR_RETURN(cost, DraftCost(gaps.gaps, request.guarantee, request.draft_share));
    if (!request.charge) return absl::InternalError("a draft needs a ledger to charge");
    PRIVSQ_RETURN_IF_ERROR(request.charge(cost));
  }

  People people;
  if (all.person) {
    PRIVSQ_ASSIGN_OR_RETURN(
        people, FindPeople(source, *all.person, settings.max_rows, schema.missing_values));
  }
  std::string summary;
  if (!gaps.gaps.empty()) {
    DraftNoise noise(request.guarantee, random);
    PRIVSQ_ASSIGN_OR_RETURN(
        const std::vector<Field> fields,
        DraftFrom(source, columns, gaps, all.person ? &people.one_each : nullptr, cost, noise));
    for (size_t i = 0; i < fields.size(); ++i) schema.fields[gaps.indexes[i]] = fields[i];
    summary = DescribeDraft(fields, cost, request.guarantee);
  }
  PRIVSQ_ASSIGN_OR_RETURN(
      Loaded loaded, Encode(source, schema, columns.places, all.person ? &people.kept : nullptr));

  loaded.report.people = people.count;
  loaded.report.nameless = people.nameless;
  loaded.report.people_cut = people.cut;
  loaded.report.most_rows = people.most_rows;
  Schema whole = all.partial.schema;
  for (size_t i = 0, next = 0; i < whole.fields.size(); ++i) {
    if (all.places[i] != all.person) {
      whole.fields[i] = schema.fields[next++];
    } else {
      loaded.report.notes.push_back(
          absl::StrCat("The person column ", Quoted(whole.fields[i].name), " is not served."));
    }
  }
  return Ingested{std::move(loaded.table), std::move(whole), cost, std::move(summary),
                  std::move(loaded.report)};
}

}  // namespace

absl::StatusOr<Ingested> Ingest(const IngestRequest& request, Random& random) {
  PRIVSQ_RETURN_IF_ERROR(request.settings.Validate());
  if (!request.schema && request.draft_share == 0) {
    return BadInput("with nothing to spend on drafting, a schema is needed; pass --schema");
  }
  absl::StatusOr<Ingested> ingested = IngestFile(request, random);
  if (!ingested.ok()) return InFile(request.file, ingested.status());
  return ingested;
}

}  // namespace privsq
