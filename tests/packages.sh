#!/usr/bin/env bash
# Uses each package outside the checkout, after `./run package`: tests/packages.sh [wheel] [deb] [git]
# `git` compiles the last commit from nothing, which takes minutes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH PRIVSQ_PROFILE PRIVSQ_SERVER
"$root/build/bin/privsq-sample" 30000 >census.csv

use_python() {
  python3 -m venv --clear env
  env/bin/pip install --quiet --disable-pip-version-check --no-compile "$1"
  env/bin/privsqd --version
  env/bin/python -W ignore - "$root/demo/census.schema.json" <<'END'
import sys
import pandas, privsq

frame = pandas.read_csv("census.csv")
with privsq.local(frame, epsilon=3, schema=sys.argv[1]) as oracle:
    print(oracle.sql("SELECT sex, AVG(age) FROM census GROUP BY sex", tolerance=0.01))
    model = privsq.BoostedClassifier(epsilon=0.5).fit(oracle, label="owns_home")
    assert model.score(frame, frame["owns_home"]) > 0.6
    release = privsq.release(oracle, way=2, epsilon=0.5, columns=["age", "sex", "region"])
    assert abs(release.sample()["age"].mean() - frame["age"].mean()) < 2
END
}

wheel() {
  use_python "$(ls "$root"/dist/*.whl)"
  # Nothing but the C and C++ runtimes and zlib may come from the system.
  ! ldd env/lib/*/site-packages/privsq/{bin/*,*.so,lib/privsq/*.so} | grep '=>' |
    grep -vE "site-packages|lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+)\.so" || exit 1
}

# Under the name that CMake gives the compiler, ccache can reuse what build/ compiled.
git() { CXX=${CXX:-$(command -v c++)} use_python "git+file://$root"; }

deb() {
  apt-get install --simulate --quiet=2 "$root"/dist/*.deb
  dpkg-deb --extract "$root"/dist/*.deb files
  PATH=$work/files/usr/bin:/usr/bin:/bin files/usr/share/privsq/demo/demo.sh >demo.log
  cp -r "$root/examples/own_learner" .
  cmake -S own_learner -B own_learner/build -DCMAKE_PREFIX_PATH="$work/files/usr" >/dev/null
  cmake --build own_learner/build >/dev/null
}

[[ $# -gt 0 ]] || set -- wheel deb git
for kind in "$@"; do
  case $kind in
    wheel | deb | git) "$kind" ;;
    *) echo "usage: tests/packages.sh [wheel] [deb] [git]" >&2; exit 2 ;;
  esac
  echo "$kind: passed"
done
