#!/usr/bin/env bash
# An analyst's tour, through the profile in PRIVSQ_PROFILE: tour.sh PART...
# `query`, `learn` and `release` need the generated census. `any` and `exhaust` suit any table.
set -euo pipefail
source "$(dirname "$0")/show.sh"

part_query() {
  say "The schema is public, and free to read."
  show privsq schema
  local sql="SELECT education, COUNT(*) AS people, AVG(income) AS income FROM census WHERE age < 65 GROUP BY education"
  say "Ask for a tolerance. The quote is free."
  show privsq query "$sql" --tolerance 0.002 --quote
  show privsq query "$sql" --tolerance 0.002
  say "Asking again gives the same answer, and costs nothing."
  show privsq query "$sql" --tolerance 0.002
  say "Medians, too, come with intervals."
  show privsq query "SELECT sex, MEDIAN(hours) AS hours FROM census WHERE hours > 0 GROUP BY sex" --epsilon 0.2
}

part_learn() {
  say "Learners run on the analyst's side, and see the table only through such queries."
  show privsq learn conjunction --label "income > 45000" --epsilon 0.3 --out rule.json
  show privsq learn logistic --label "owns_home" --features age,income,sex --epsilon 0.5 --out model.json
  show privsq evaluate model.json --epsilon 0.1
}

part_release() {
  say "Synthetic rows have one price, and are then free to use."
  show privsq release --way 3 --epsilon 1 --out synthetic.csv
  show head -n 6 synthetic.csv
}

part_any() {
  say "The schema is public, and free to read."
  show privsq schema
  say "One price summarises every column."
  show privsq describe --epsilon 0.5
  say "Asking again gives the same answers, and costs nothing."
  show privsq describe --epsilon 0.5 | tail -n 2
}

part_exhaust() {
  say "Fresh noise is paid for each time, so averaging it away only ends the budget."
  local status=0
  for _ in {1..20}; do
    privsq describe --epsilon 0.7 --fresh | tail -n 1 || { status=$?; break; }
  done
  [[ $status -eq 3 ]]
}

for part in "$@"; do
  # A lasting ledger remembers earlier tours, so one may meet the end of its budget (exit status 3).
  set +e
  (set -e; "part_$part")
  status=$?
  set -e
  [[ $status -eq 0 || $status -eq 3 ]] || exit "$status"
done
say "What is left."
show privsq budget
