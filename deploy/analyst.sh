#!/usr/bin/env bash
# One of the demo's analysts: `analyst.sh PART...`, with the parts of demo/tour.sh.
set -euo pipefail
parts=("$@")
# The `query` and `learn` parts name the generated census's columns.
if [[ $(privsq schema) != *owns_home* ]]; then
  parts=("${parts[@]/query/any}")
  parts=("${parts[@]/learn/}")
fi
exec /usr/share/privsq/demo/tour.sh ${parts[*]}
