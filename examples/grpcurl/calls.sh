#!/usr/bin/env bash
# The protocol by hand, for clients in other languages: calls.sh PROFILE DATASET
# It needs grpcurl, and a dataset with the columns `age` and `sex`. It spends epsilon 0.1.
set -euo pipefail
profile=$1 dataset=$2

field() { python3 -c 'import json, sys; print(json.load(open(sys.argv[1]))[sys.argv[2]])' "$profile" "$1"; }
keys=$(mktemp -d)
trap 'rm -rf "$keys"' EXIT
for part in ca certificate key; do field "$part" >"$keys/$part.pem"; done

# call METHOD JSON. The server's reflection supplies the message types.
call() {
  echo "# $1"
  grpcurl -cacert "$keys/ca.pem" -cert "$keys/certificate.pem" -key "$keys/key.pem" \
    -servername "$(field server_name)" -d "$2" "${PRIVSQ_SERVER:-$(field server)}" "privsq.v1.Oracle/$1"
}

call GetBudget '{"dataset": "'"$dataset"'"}'

# SELECT COUNT(*) WHERE age > 40 GROUP BY sex. Expressions are a flat list of nodes, each of which
# names earlier ones by their index. A statistic with no value counts rows.
query() {
  call Query '{
    "dataset": "'"$dataset"'",
    "options": '"$1"',
    "spend": {"epsilon": 0.1},
    "nodes": [
      {"op": "CONSTANT", "values": [{"integer": 40}]},
      {"op": "COLUMN", "name": "age"},
      {"op": "LESS", "args": [0, 1]},
      {"op": "COLUMN", "name": "sex"},
      {"op": "LEVELS", "args": [3]}
    ],
    "statistics": [{"filter": 2, "keys": [4]}]
  }'
}
query '{"validate_only": true}'         # A free quote.
query '{"request_id": "over-40-by-sex"}' # The answer: a value for each sex, and their margin.
query '{"request_id": "over-40-by-sex"}' # The same id replays it, for free.
