# shellcheck shell=sh
# What the benchmarks share. It is read from the top of the checkout.
. packaging/lib/dialogue.sh
. packaging/lib/packages.sh
. packaging/lib/mbedtls.sh

if on_macos; then die "the benchmarks need Linux, for its network namespaces and /proc"; fi
build=$(absolute "${AIRLOCK_BUILD:-build-bench}")
PATH=$build/bin:$PATH:/usr/sbin:/sbin

# build_release FOLDER CMAKE_OPTION...: with the mbedTLS that install.sh would choose.
build_release() {
    mbedtls=$build/mbedtls/installed
    [ -d "$mbedtls" ] || choose_mbedtls "$build/mbedtls"
    say "building $1"
    cmake -S . -DCMAKE_BUILD_TYPE=Release -DAIRLOCK_BENCH=ON -DAIRLOCK_MBEDTLS="$mbedtls" -B "$@" >/dev/null
    cmake --build "$1" --parallel "$(nproc)" >/dev/null
}

name_the_machine() {
    echo "$(nproc) cores of $(sed -n 's/^model name.*: //p' /proc/cpuinfo | head -n 1), Linux $(uname -r | cut -d- -f1)"
}
