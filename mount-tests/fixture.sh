# shellcheck shell=bash
# What a test's script finds. It runs in $W, with `cellfs` on PATH, and stops at its first failure.
#
#   $DB  the store       $T  a table whose family cf keeps all versions     $W        a directory off the mount
#   $M   its mount       $R  the table's only row, r1                       $PID      the daemon
#   $D   $M/data/default $C  the row's only cell, cf:q, with one line: a    $PROJECT  this repository
set -eEuo pipefail
shopt -s inherit_errexit

export W=$CASE/w DB=$CASE/db M=$CASE/mnt
export D=$M/data/default
export T=$D/t
export R=$T/rows/r1
export C=$R/cf:q
export PATH=$CASE/bin:$PATH LC_ALL=C PID=

set_up() {
  mkdir "$W"
  cd "$W"
  mount_store
  mkdir -p "$T"
  echo 'cf VERSIONS=all' > "$T/schema"
  mkdir "$R"
  echo a > "$C"
}

tear_down() {
  cd "$W"
  [ -z "$PID" ] || unmount
}

# Names the line of the script that failed or hung.
blame() {
  local frame line
  for frame in "${!BASH_LINENO[@]}"; do
    if [ "${BASH_SOURCE[frame + 1]:-}" = "$CASE/script" ]; then
      line=${BASH_LINENO[frame]}
      echo "at line $line of the script: $(sed -n "${line}s/^ *//p" "$CASE/script")"
    fi
  done
  [ -z "$PID" ] || timeout 5 tail -n 3 "$M/errors" | sed 's/^/errors: /' || true
} >> "$CASE/log" 2>&1
trap blame ERR
trap 'blame; exit 1' TERM

complain() {
  printf '%s\n' "$@" >> "$CASE/log"
  return 1
}

## The daemon

# mount_store [OPTION...]   in the foreground, so that its messages reach the log and its exit status is known
# shellcheck disable=SC2120 # The scripts pass the options.
mount_store() {
  env --default-signal=INT cellfs mount "$DB" "$M" --foreground "$@" &
  PID=$!
  until grep -qsx "pid $PID" "$M/status"; do
    kill -0 "$PID" 2> /dev/null || complain "the daemon did not start"
    sleep 0.01
  done
}

# daemon_exits STATUS
daemon_exits() {
  local status=0
  wait "$PID" 2> /dev/null || status=$?
  PID=
  [ "$status" = "$1" ] || complain "the daemon's exit status is $status, not $1"
}

unmount() { cellfs umount "$M"; daemon_exits 0; }
kill_daemon() { kill -9 "$PID"; daemon_exits 137; }
# shellcheck disable=SC2120
remount() { unmount; mount_store "$@"; }
crash_and_mount() { kill_daemon; mount_store; }
flush() { echo > "$M/control/flush"; }
is_mounted() { grep -qF " $1 " /proc/self/mounts; }

# status NAME [MNT]
status() { sed -n "s/^$1 //p" "${2:-$M}/status"; }

# detached MNT   tells the watchdog of a daemon that the script started in the background
detached() { status pid "$1" >> "$CASE/detached"; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo --non-interactive "$@"; fi
}

as_stranger() { as_root setpriv --reuid 65533 --regid 65533 --clear-groups "$@"; }

## Checks

# is FOUND EXPECTED
is() { [ "$1" = "$2" ] || complain "found:    $1" "expected: $2"; }

# below NUMBER LIMIT
below() { [ "$1" -lt "$2" ] || complain "$1 is not below $2"; }

# exits STATUS COMMAND...
exits() {
  local status=0
  "${@:2}" || status=$?
  [ "$status" = "$1" ] || complain "the exit status is $status, not $1"
}

# holds_bytes FILE BYTES   with printf's backslash escapes
holds_bytes() {
  cat "$1" > "$CASE/found"
  printf %b "$2" | diff -au --label expected --label found - "$CASE/found" | head -n 40 >> "$CASE/log"
}

# holds FILE LINE...   each followed by a newline, and nothing else
holds() {
  local line lines=
  for line in "${@:2}"; do lines+=$line'\n'; done
  holds_bytes "$1" "$lines"
}

# lists DIRECTORY NAME...   these and no others
lists() {
  ls -A "$1" > "$CASE/names"
  shift
  is "$(< "$CASE/names")" "$(printf '%s\n' "$@" | sort)"
}

# absent PATH
absent() { fails "stat $(printf %q "$1")" 'No such file'; }

# mentions FILE PATTERN...   each an extended regular expression, in either case
mentions() {
  local pattern
  cat "$1" > "$CASE/text"
  for pattern in "${@:2}"; do
    grep -aqiE -e "$pattern" "$CASE/text" || complain "no /$pattern/ in:" "$(head -n 20 "$CASE/text")"
  done
}

# The table's cells without their timestamps, as a file for `holds`.
cells() {
  cut -f 1,2,4 "${1:-$T}/stream/cells.tsv" > "$CASE/cells"
  echo "$CASE/cells"
}

# history_is CELL VALUE...   oldest first, without their final newlines
history_is() {
  local timestamp found=()
  for timestamp in $(timestamps "$1"); do found+=("$(cat "$1@/$timestamp")"); done
  shift
  is "${found[*]@Q}" "${*@Q}"
}

timestamps() { find "$1@/" -mindepth 1 -printf '%f\n' | sort -n; }

# eventually COMMAND...   for what is promised only "just after"
eventually() {
  local _
  for _ in $(seq 1000); do
    "$@" && return
    sleep 0.02
  done
  complain "never true: $*"
}

# always CHECKS   they hold now, from the log, from store files, and on a new mount
always() {
  local step
  for step in true crash_and_mount flush remount; do
    $step
    echo "checking after: $step" >> "$CASE/log"
    eval "$1"
  done
}

# fails SCRIPT [PATTERN...]   under bash and under dash; standard error and the causes in `errors` mention each pattern
fails() {
  local shell
  for shell in bash dash; do
    causes > "$CASE/old-causes"
    if $shell -c "$1" > /dev/null 2> "$CASE/reasons"; then complain "this succeeded in $shell: $1"; fi
    causes | tail -n "+$(($(wc -l < "$CASE/old-causes") + 1))" >> "$CASE/reasons"
    mentions "$CASE/reasons" "${@:2}"
  done
}

causes() { [ -z "$PID" ] || cut -f 4 "$M/errors"; }

# refused SCRIPT [PATTERN...]   fails, and changes no table
refused() {
  local before
  before=$(every_table)
  fails "$@"
  is "$(every_table)" "$before"
}

every_table() {
  local table
  for table in "$M"/data/*/*/; do cksum "$table/schema" "$table/stream/cells.tsv"; done
}

## Data

# numbered_rows COUNT   a TSV file of shuffled rows, from k0000000 on, whose column v holds the number
numbered_rows() {
  printf 'id\tv\n'
  # Steps of a prime visit every number once.
  awk -v count="$1" 'BEGIN { for (i = 0; i < count; i++) { n = i * 7919 % count; printf "k%07d\t%d\n", n, n } }'
}

# The directory of $T's one region.
region() { dirname "$T"/*/.regioninfo; }

# store_files [TABLE]   as paths in the store
store_files() { find "$DB/data/default/${1:-t}" -mindepth 3 -type f -regex '.*/[0-9a-f]+\(_SeqId_[0-9]+_\)?'; }

# flip_byte FILE OFFSET
flip_byte() {
  perl -e 'open F, "+<", shift or die $!; $at = shift;
    seek F, $at, 0; read F, $byte, 1 or die; seek F, $at, 0; print F ~$byte' "$@"
}

# starts_are KEY...   the start keys of $T's regions, but for the first
starts_are() { is "$(cut -f 2 "$T/regions" | tail -n +2)" "$(printf '%s\n' "$@")"; }

# rows_in TABLE
rows_in() { cat "$1/stream/count"; }

# load COUNT   imports numbered rows into $T
load() { numbered_rows "$1" > "$T/import/rows.tsv"; }

archive_is_empty() { [ -z "$(find "$DB/archive" -path '*/default/*')" ]; }

## Real HBase

# It ends with the script's process group. Its one fixed port comes from the script's pid.
start_hbase() { PORT=$((20000 + $$ % 10000)) HEAP=1g "$PROJECT/tools/hbase" standalone "$W/hbase"; }

# hbase_java PROGRAM ARGUMENT...   one of mount-tests/interop/
hbase_java() { "$PROJECT/tools/hbase" java "$W/hbase" "$PROJECT/mount-tests/interop/$1.java" "${@:2}"; }

# as_hbase_scanned CELLS NAME   a cells.tsv has the cells of expected/NAME.tsv, whatever the escapes of each
as_hbase_scanned() { cmp <(in_hex "$1") <(in_hex "$W/expected/$2.tsv") || complain "$1 is not $2"; }

in_hex() {
  perl -lne 'BEGIN { %plain = (t => "\t", n => "\n", r => "\r", "\\" => "\\") }
    print join " ", map { s/\\(?:x(..)|(.))/defined $1 ? chr hex $1 : $plain{$2}/ge; unpack "H*" } split /\t/, $_, -1' < "$1"
}

## The shell

# hb STATEMENT...   runs them on the mount, and prints their output without its times
hb() { printf '%s\n' 'set_output EPOCH => true' "$@" | cellfs shell "$M" | sed -E '/^Took [0-9]+\.[0-9]{4} seconds$/d'; }

# prints STATEMENT LINE...
prints() { is "$(hb "$1")" "$(printf '%s\n' "${@:2}")"; }

# rejects STATEMENT PATTERN...   it fails, and changes no table
# shellcheck disable=SC2016 # The shells that `refused` starts expand it.
rejects() { STATEMENT=$1 refused 'cellfs shell $M -c "$STATEMENT"' "${@:2}"; }
