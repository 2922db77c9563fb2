# shellcheck shell=bash
# Installs what the other scripts need and a Debian or Ubuntu machine lacks. They source this file.

project=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
cargo_bin=${CARGO_HOME:-$HOME/.cargo}/bin
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$project/target}

has() { command -v "$1" > /dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# apt_install PACKAGE...   where "a|b" stands for the first of the two that this release has
apt_install() {
  if ! has apt-get; then
    echo "Install these and try again (the names are Debian's): $*" >&2
    exit 1
  fi
  local choices package packages=()
  as_root apt-get update -qq >&2
  for choices; do
    for package in ${choices//|/ }; do
      apt-get install --simulate "$package" > /dev/null 2>&1 && break
    done
    packages+=("$package")
  done
  echo "Installing ${packages[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >&2
}

# need COMMAND[=PACKAGE]...
need() {
  local wanted missing=()
  for wanted; do
    has "${wanted%%=*}" || missing+=("${wanted#*=}")
  done
  [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

rust_is_at_least() {
  local found
  found=$(cargo --version 2> /dev/null) && printf 'cargo %s\n%s\n' "$1" "$found" | sort --check=quiet --version-sort
}

# Distributions' Rust is often too old, so it comes from rustup. A default toolchain is never replaced.
need_rust() {
  local version
  version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$project/Cargo.toml")
  rust_is_at_least "$version" && return
  PATH=$cargo_bin:$PATH
  rust_is_at_least "$version" && return
  if ! has rustup; then
    need curl update-ca-certificates=ca-certificates
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none >&2
  fi
  export RUSTUP_TOOLCHAIN=$version
  rust_is_at_least "$version" ||
    rustup toolchain install "$version" --profile minimal --component clippy,rustfmt >&2
}

need_to_build_and_mount() {
  need cc=build-essential fusermount3=fuse3
  need_rust
}

# Fetches HBase's jars too, so that no test or timing waits for them.
need_hbase() {
  need 'javac=openjdk-17-jdk-headless|openjdk-21-jdk-headless' mvn=maven
  "$project/tools/hbase" java "$CARGO_TARGET_DIR/tmp/hbase-client" --version > /dev/null
}

# need_python NAME==VERSION...   puts a virtual environment that has them on PATH
need_python() {
  local venv=$CARGO_TARGET_DIR/venv
  if [ ! -x "$venv/bin/pip" ]; then
    python3 -c 'import ensurepip' 2> /dev/null || apt_install python3-venv
    python3 -m venv "$venv"
  fi
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  PATH=$venv/bin:$PATH
}
