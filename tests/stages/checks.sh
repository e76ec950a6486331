# shellcheck shell=sh disable=SC2154 # run.sh and tools.sh set the variables
# The stages that only read the source.

# sources PATTERN...: those that are committed or new, one a line. No name in the tree holds a space.
sources() {
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        if [ -f "$file" ]; then echo "$file"; fi
    done
}

stage_format() {
    sources '*.c' '*.h' | xargs clang-format --dry-run --Werror --ferror-limit=1
}

stage_lint() {
    PATH=$(node_folder "$tools/root"):$PATH
    status=0
    sources '*.sh' '*.bash' .ci/run 'packaging/bin/*' 'packaging/debian/*' | xargs shellcheck || status=1
    sources 'certs/*.[ch]' 'lib/*.[ch]' 'proxy/*.[ch]' 'launcher/*.[ch]' | xargs tests/tools/check-includes.sh || status=1
    node_modules/.bin/eslint --max-warnings=0 . || status=1
    node_modules/.bin/tsc || status=1
    sources '.github/workflows/*' | xargs -r "$tools/actionlint/bin/actionlint" || status=1
    return $status
}

# tidy_sources BUILD_NAME PATTERN...
tidy_sources() {
    folder=$builds/$1
    shift
    # Without carets, clang does not count aloud the warnings that it hides in system headers.
    sources "$@" | xargs -n 8 -P "$cores" clang-tidy --quiet -p "$folder" --extra-arg=-fno-caret-diagnostics
}

stage_tidy() {
    cmake -G Ninja -S . -B "$builds/tidy" --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug -DAIRLOCK_TESTS=ON \
        -DAIRLOCK_BENCH=ON
    cmake -G Ninja -S . -B "$builds/tidy-macos" --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug -DAIRLOCK_TESTS=ON \
        --toolchain "$PWD/tests/seatbelt/toolchain.cmake"
    status=0
    tidy_sources tidy '*.c' ':!*_macos.c' ':!tests/seatbelt' || status=1
    tidy_sources tidy-macos '*_macos.c' 'tests/seatbelt/*.c' || status=1
    return $status
}

# Fills a prefix for the macOS build with our libraries' headers, and with stand-ins that define the same
# symbols. The link then fails on exactly what neither they nor macOS's libc has.
make_macos_prefix() {
    mkdir -p "$1/include" "$1/lib"
    for header in /usr/include/event2 /usr/include/ares*.h /usr/include/yaml.h /usr/include/cjson \
        /usr/include/cmocka.h "$tools"/mbedtls/include/*; do
        cp -RLp "$header" "$1/include"
    done
    for library in event_core cares yaml cjson cmocka mbedtls mbedx509 mbedcrypto; do
        [ ! -f "$1/lib/lib$library.a" ] || continue
        shared=$tools/mbedtls/lib/lib$library.so
        [ -f "$shared" ] || shared=$(cc -print-file-name="lib$library.so")
        nm --dynamic --defined-only --without-symbol-versions "$shared" |
            awk '$3 !~ /^_(init|fini)$/ { print "void " $3 "(void) {}" }' >"$1/$library.c"
        zig cc -target aarch64-macos -w -c "$1/$library.c" -o "$1/$library.o"
        zig ar --format=darwin rcs "$1/lib/lib$library.a" "$1/$library.o"
    done
}

stage_macos() {
    PATH=$tools/zig/bin:$PATH
    export ZIG_GLOBAL_CACHE_DIR="$builds/macos/zig-cache" ZIG_LOCAL_CACHE_DIR="$builds/macos/zig-cache"
    make_macos_prefix "$builds/macos/prefix"
    build macos --toolchain "$PWD/cmake/MacosByZig.cmake" -DCMAKE_FIND_ROOT_PATH="$builds/macos/prefix" \
        -DCMAKE_BUILD_TYPE=Debug -DAIRLOCK_TESTS=ON
}
