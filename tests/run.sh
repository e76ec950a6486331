#!/bin/sh
set -eu
unset CDPATH
cd "$(dirname "$0")/.."
. packaging/lib/dialogue.sh
. packaging/lib/packages.sh
. packaging/lib/runtime.sh
. tests/stages/tools.sh
. tests/stages/checks.sh
. tests/stages/suites.sh

usage() {
    cat <<'END'
Usage: tests/run.sh [STAGE...]

Installs what the stages need, and runs them. With none named, runs all that this platform has
but fuzz.

  unit       the unit tests, under ASan and UBSan, with warnings as errors
  e2e        the end-to-end tests, on the same build
  install    install.sh, uninstall.sh and the packages; a clone and the .deb up to a passing proof
  egress     our own egress tests, tests/egress/egress.yaml
  toolchains real package managers, compilers, Chromium and databases in the box
  format     clang-format
  lint       shellcheck, ESLint, tsc and actionlint
  macos      every source compiled and linked for macOS
  seatbelt   the macOS back end, built for Linux and run under a stand-in for Seatbelt
  portable   unit tests, fuzz seeds and streams with clang, on the newest mbedTLS, without splice
  tidy       clang-tidy
  fuzz       each fuzz target, for FUZZ_SECONDS (default 60)

Builds go to AIRLOCK_BUILD (default build-tests), and tools to ~/.cache/dsh-airlock-tests.
END
}

# The two lanes run side by side. Tests that wait on sockets go in the first; the second fills their gaps.
first_lane='unit e2e install egress toolchains seatbelt'
second_lane='format lint macos portable tidy fuzz'
if on_macos; then first_lane=${first_lane% toolchains seatbelt} second_lane=; fi

builds=$(absolute "${AIRLOCK_BUILD:-build-tests}")
cores=$(getconf _NPROCESSORS_ONLN)

is_among() {
    case " $2 " in *" $1 "*) return 0 ;; *) return 1 ;; esac
}

# A stage runs in a process of its own, because a shell ignores set -e in a function whose status is tested.
run_stage() {
    began=$(date +%s) result=ok
    nice -n "$2" tests/run.sh --bare "$1" >"$results/$1.log" 2>&1 </dev/null || result=FAILED
    printf '%-10s %-7s %4d s\n' "$1" "$result" $(($(date +%s) - began)) >"$results/$1"
    printf '\n=== %s\n%s\n' "$(cat "$results/$1")" "$(cat "$results/$1.log")"
}

# run_lane STAGES NICENESS
run_lane() {
    for stage in $1; do
        if is_among "$stage" "$stages"; then run_stage "$stage" "$2"; fi
    done
}

case ${1:-} in
--help | -h) usage && exit ;;
--bare)
    "stage_$2"
    exit
    ;;
esac

stages=${*:-$first_lane ${second_lane% fuzz}}
for stage in $stages; do
    is_among "$stage" "$first_lane $second_lane" || refuse_usage "there is no stage $stage here"
done

started=$(date +%s)
get_tools "$stages"
results=$builds/results
rm -rf "$results"
mkdir -p "$results"
say "running: $stages"

# Unlike a job in the background, each side of a pipe ends on Ctrl+C.
{ run_lane "$second_lane" 5 >&3 | run_lane "$first_lane" 0; } 3>&1

printf '\n'
status=0
for stage in $stages; do
    cat "$results/$stage"
    grep -q ' ok ' "$results/$stage" || status=1
done
printf '%-18s %4d s\n' 'in all' $(($(date +%s) - started))
exit $status
