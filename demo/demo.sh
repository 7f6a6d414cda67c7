#!/usr/bin/env bash
# Starts a curator on a generated sample, or on FILE, and tours it as an analyst: demo.sh [FILE [FLAG...]]
# The flags go to `privsqd init`. Everything is removed at the end.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/show.sh"

if [[ $# -gt 0 ]]; then
  data=(--data "$(realpath -- "$1")" "${@:2}")
  for i in "${!data[@]}"; do
    [[ ${data[i]} != --schema ]] || data[i + 1]=$(realpath -- "${data[i + 1]}")
  done
  tour=any
else
  data=(--data census.csv --schema census.schema.json)
  tour="query learn release"
fi

work=$(mktemp -d)
server=
finish() {
  if [[ -n $server ]]; then kill "$server" && wait "$server" || true; fi
  rm -rf "$work"
}
trap finish EXIT
cd "$work"

if [[ $# -eq 0 ]]; then
  privsq-sample >census.csv
  cp "$here/census.schema.json" .
  say "census.csv holds 200,000 generated people. The curator puts it behind a lifetime budget."
else
  say "The curator puts the file behind a budget. This ledger is thrown away, so it protects this run only."
fi
show privsqd init curator "${data[@]}" --epsilon 3
show privsqd grant curator alice --share 0.5 --out alice.json

say "The server starts. From here on, everything goes over gRPC with mutual TLS."
privsqd serve curator --listen 127.0.0.1:0 >serve.out 2>serve.log &
server=$!
until grep -qs '^listening on ' serve.out; do
  kill -0 "$server" 2>/dev/null || { cat serve.log >&2; server=; exit 1; }
  sleep 0.1
done
export PRIVSQ_PROFILE=alice.json
PRIVSQ_SERVER=$(sed -n 's/^listening on \([^ ]*\).*/\1/p' serve.out)
export PRIVSQ_SERVER
echo "listening on $PRIVSQ_SERVER"

"$here/tour.sh" $tour

say "The curator sees who spent what."
show privsqd status curator
