// Calls libpg_query. A long batch is cut between statements and parsed on all cores.

#include <pg_query.h>
#include <pthread.h>

#include <functional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "client/sql/syntax.h"
#include "common/model/parallel.h"
#include "common/model/printable.h"

namespace privsq::sql {
namespace {

constexpr size_t kPieceBytes = 4 << 10;

// libpg_query writes its tree recursively with no check on depth, and `1+1+1+...` nests once in
// every two bytes. So a text longer than this gets a stack in proportion.
constexpr size_t kBytesForAnyStack = 16 << 10;
constexpr size_t kStackPerByte = 256;

absl::Status RunWithStack(size_t bytes, std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  const auto run = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  pthread_t thread;
  const int error = pthread_create(&thread, &attributes, run, &work);
  pthread_attr_destroy(&attributes);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot parse so long a statement");
  pthread_join(thread, nullptr);
  return absl::OkStatus();
}

absl::Status SyntaxError(const Source& source, size_t offset, const PgQueryError& error) {
  const size_t at = source.Advance(offset, std::max(error.cursorpos, 1) - 1);
  const absl::string_view message = error.message;
  absl::string_view hint;
  if (absl::StrContains(source.From(offset), '`') || absl::StartsWith(source.From(at), "[")) {
    hint = "; a name goes in double quotes, as in \"hours-per-week\"";
  } else if (absl::StartsWith(message, "syntax error at or near")) {
    hint = "; if this is part of a name, put the name in double quotes";
  }
  return source.Error(at, Printable(message.substr(0, 200)), hint);
}

absl::StatusOr<std::vector<Select>> ParsePiece(const Source& source, size_t first, size_t last) {
  if (last - first > kMostStatementBytes) {
    return source.Error(first, "a statement may have at most ", kMostStatementBytes >> 20, " MiB");
  }
  const std::string piece = source.text().substr(first, last - first);
  absl::StatusOr<std::vector<Select>> statements;
  const auto parse = [&] {
    const PgQueryParseResult result = pg_query_parse(piece.c_str());
    const absl::Cleanup free = [&] { pg_query_free_parse_result(result); };
    statements = result.error != nullptr ? SyntaxError(source, first, *result.error)
                                         : ReadTree(source, first, result.parse_tree);
  };
  if (piece.size() <= kBytesForAnyStack) {
    parse();
  } else {
    PRIVSQ_RETURN_IF_ERROR(RunWithStack((8 << 20) + kStackPerByte * piece.size(), parse));
  }
  return statements;
}

// Places to cut `text`, from 0 to its end. The splitter skips what does not look like a statement,
// so only its boundaries are used, and every byte is in some piece.
std::vector<size_t> Cuts(const std::string& text) {
  std::vector<size_t> cuts = {0};
  if (text.size() > kPieceBytes) {
    const PgQuerySplitResult split = pg_query_split_with_scanner(text.c_str());
    for (int i = 0; split.error == nullptr && i + 1 < split.n_stmts; ++i) {
      const size_t end = split.stmts[i]->stmt_location + split.stmts[i]->stmt_len;
      if (end - cuts.back() >= kPieceBytes) cuts.push_back(end);
    }
    pg_query_free_split_result(split);
  }
  cuts.push_back(text.size());
  return cuts;
}

}  // namespace

absl::StatusOr<std::vector<Select>> Parse(const Source& source) {
  if (absl::StrContains(source.text(), '\0') || !IsUtf8(source.text())) {
    return BadInput("the SQL is not UTF-8 text; save it as UTF-8");
  }
  const std::vector<size_t> cuts = Cuts(source.text());
  std::vector<absl::StatusOr<std::vector<Select>>> pieces(cuts.size() - 1);
  if (pieces.size() == 1) return ParsePiece(source, cuts[0], cuts[1]);
  ParallelFor(pieces.size(),
              [&](int64_t i, int) { pieces[i] = ParsePiece(source, cuts[i], cuts[i + 1]); });
  std::vector<Select> statements;
  for (auto& piece : pieces) {
    if (!piece.ok()) return piece.status();
    std::ranges::move(*piece, std::back_inserter(statements));
  }
  return statements;
}

}  // namespace privsq::sql
