# Installs what ./run needs: Debian packages, and Python tools in a cache outside the checkout.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/privsq
tools=$cache/tools

# install_debian LIST... installs the missing packages of tools/requirements/debian-LIST.txt.
install_debian() {
  command -v dpkg-query >/dev/null || return 0 # Elsewhere, CMake names what is missing.
  local list package installed missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
  for list in "$@"; do
    for package in $(sed 's/#.*//' "tools/requirements/debian-$list.txt"); do
      grep -qxF -- "$package" <<<"$installed" || missing+=("$package")
    done
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing ${missing[*]}"
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# install_python ENVIRONMENT REQUIREMENTS... makes the environment, and installs each file once.
install_python() {
  local environment=$1 file stamp
  shift
  "$environment/bin/python" -c '' 2>/dev/null || python3 -m venv --clear "$environment"
  for file in "$@"; do
    stamp=$environment/installed-$(sha256sum <"$file" | cut -c1-16)
    [[ ! -f $stamp ]] || continue
    echo "Installing the Python packages of $file"
    "$environment/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile -r "$file"
    touch "$stamp"
  done
}

# install_conda PREFIX PACKAGE... makes an environment of conda-forge's packages, once.
install_conda() {
  [[ ! -f $1/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
  touch "$1/installed"
}
