#!/usr/bin/env bash
# The demo's curator: `curator.sh ANALYST...`. It loads the table and grants equal shares on the first
# start only, so the ledger lasts.
set -euo pipefail
directory=/var/lib/privsq/curator

# `init` redoes an unfinished directory, and refuses one that has lost its ledger.
if [[ ! -e $directory || -e $directory/unfinished ]]; then
  if [[ -n ${PRIVSQ_DATA:-} ]]; then
    name=$(basename -- "$PRIVSQ_DATA")
    ln -sf /input/data "/work/$name" # The file's name gives the dataset's.
    read -ra data <<<"${PRIVSQ_INIT_FLAGS:-}"
    data+=(--data "/work/$name")
  else
    privsq-sample >/work/census.csv
    data=(--data /work/census.csv --schema /usr/share/privsq/demo/census.schema.json)
  fi
  privsqd init "$directory" "${data[@]}" --epsilon "$PRIVSQ_EPSILON"
fi

for analyst in "$@"; do
  profile=/profiles/$analyst/profile.json
  [[ -e $profile ]] || privsqd grant "$directory" "$analyst" --share "$((900 / $#))e-3" --out "$profile"
done
exec privsqd serve "$directory" --listen "$PRIVSQ_LISTEN"
