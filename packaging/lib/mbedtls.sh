# shellcheck shell=sh
# Gets an mbedTLS that has TLS 1.3, to link into the programs, where the system's is older. Needs dialogue.sh
# and packages.sh.

# The hash is that of the release's .tar.bz2.
mbedtls_version=3.6.8
mbedtls_hash=bc54b818e87f49c0b3281dd85d24adaede0e63b4e822e3fbd49c005a38b9595b
mbedtls_mirror=${DSH_AIRLOCK_MBEDTLS_MIRROR:-https://github.com/Mbed-TLS/mbedtls/releases/download}

has_new_enough_mbedtls() {
    printf '#include <mbedtls/version.h>\n#if MBEDTLS_VERSION_NUMBER < 0x03060000\n#error\n#endif\n' |
        preprocess >/dev/null 2>&1
}

# With these, mbedTLS's AES-GCM uses the compiler's intrinsics, and swaps bytes in one instruction.
aes_flags() {
    for feature in aes pclmulqdq ssse3; do
        grep -qsw $feature /proc/cpuinfo || return 0
    done
    echo -maes -mpclmul -mssse3
}

# build_mbedtls ARCHIVE FOLDER: installs static libraries in FOLDER/installed. Everest is mbedTLS's own
# verified X25519, which is several times as fast as its default one.
build_mbedtls() (
    cd "$2" && cmake -E tar xf "$1" && cd mbedtls-*/ || exit
    echo '#define MBEDTLS_ECDH_VARIANT_EVEREST_ENABLED' >>include/mbedtls/mbedtls_config.h
    cmake -S . -B build -DCMAKE_INSTALL_PREFIX="$2/installed" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS="-fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 $(aes_flags)" \
        -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
        -DENABLE_PROGRAMS=OFF -DENABLE_TESTING=OFF -DMBEDTLS_FATAL_WARNINGS=OFF &&
        cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)" && cmake --install build
)

# download_mbedtls FOLDER
download_mbedtls() {
    release=mbedtls-$mbedtls_version
    download "${mbedtls_mirror%/}/$release/$release.tar.bz2" $mbedtls_hash "$1/archive" || return
    say "building mbedTLS"
    build_mbedtls "$1/archive" "$1" >"$1/log" 2>&1 && return
    tail -n 20 "$1/log" >&2
    say "mbedTLS could not be built; the end of its output is above"
    return 1
}

# choose_mbedtls FOLDER: works in that new folder. Sets $mbedtls to what CMake takes as AIRLOCK_MBEDTLS, which
# is nothing for the system's.
choose_mbedtls() {
    mbedtls=
    has_new_enough_mbedtls && return
    say "this system's mbedTLS is older than 3.6, and has no TLS 1.3"
    mkdir -p "$1"
    mbedtls=$1/installed
    confirm "Download mbedTLS $mbedtls_version, and link it in?" && download_mbedtls "$1" && return
    has micromamba && confirm "Get mbedTLS with micromamba, and link it in?" &&
        conda_install micromamba "$mbedtls" 'mbedtls>=3.6' && return
    mbedtls=
    say "going on with the system's mbedTLS, so hosts that speak only TLS 1.3 will fail. To mend that, name a" \
        "mirror of github.com/Mbed-TLS/mbedtls/releases/download in DSH_AIRLOCK_MBEDTLS_MIRROR, and run this again"
}
