#!/bin/sh
# Measures calls to a model, where the proxy ends TLS, beside HAProxy and mitmproxy. Then it times real dsh
# turns, a box, and large inputs. Prints Markdown, and needs an installed dsh. docs/performance.md has the method.
set -eu
unset CDPATH
cd "$(dirname "$0")/.."
. bench/prepare.sh

[ "$(nproc)" -ge 2 ] || die "the proxy and the load each need a core"
need_build_tools
need libcmocka-dev - has_header cmocka.h
need iproute2 - has ip
need mitmproxy - has mitmdump
for program in haproxy openssl; do need $program - has $program; done
install_needed
build_release "$build" -DAIRLOCK_TESTS=ON
root=${DSH_AIRLOCK_ROOT:-$HOME/.local/share/dsh-airlock}

name_the_machine
env -i PATH="$PATH:$build/tests" AIRLOCK_BIN="$build/bin" DSH_AIRLOCK_ROOT="$root" ROUNDS="${ROUNDS:-3}" \
    tests/loopback-only.sh "$root/node" bench/calls/main.mjs "$@"
[ $# != 0 ] || bench/features.sh box large
