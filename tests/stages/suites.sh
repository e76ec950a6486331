# shellcheck shell=sh disable=SC2154 # run.sh and tools.sh set the variables
# The stages that run the programs.

# build NAME CMAKE_OPTION...: in $builds/NAME, with warnings as errors. $target is what to build, if not all.
build() {
    folder=$builds/$1
    shift
    cmake -G Ninja -S . -B "$folder" --log-level=WARNING -DAIRLOCK_STRICT=ON \
        ${homebrew_prefix:+"-DCMAKE_PREFIX_PATH=$homebrew_prefix"} "$@"
    ninja -C "$folder" --quiet -j "$cores" -k 0 "${target:-all}"
}

# build_sanitized NAME CMAKE_OPTION...
build_sanitized() {
    build "$@" -DCMAKE_BUILD_TYPE=Debug -DAIRLOCK_TESTS=ON -DAIRLOCK_SANITIZE=ON
}

run_unit_tests() {
    tests/loopback-only.sh ctest --test-dir "$builds/$1" --parallel "$cores" --output-on-failure \
        --no-tests=error --timeout 120
}

# run_node_tests BUILD_NAME FILE...: leaves out NAME-linux.test.mjs on macOS.
run_node_tests() {
    bin=$builds/$1/bin
    shift
    for file; do
        shift
        [ -f "$file" ] || die "there is no test $file"
        case $file in *-linux.test.mjs) if on_macos; then continue; fi ;; esac
        set -- "$@" "$file"
    done
    AIRLOCK_BIN=$bin DSH_AIRLOCK_ROOT=$tools/root PATH=$(node_folder "$tools/root"):$PATH \
        tests/loopback-only.sh node --test --test-reporter=spec --test-concurrency="$cores" \
        --test-timeout=600000 "$@"
}

stage_unit() {
    build_sanitized sanitized
    run_unit_tests sanitized
}

stage_e2e() {
    build_sanitized sanitized
    set -- tests/e2e/*.test.mjs
    if on_macos; then set -- "$@" tests/seatbelt/real-macs.test.mjs; fi
    run_node_tests sanitized "$@"
}

stage_install() {
    build release
    run_node_tests release tests/install/*.test.mjs
}

# As a user of its own, whose home lies outside the checkout, since that is the workspace.
stage_egress() {
    build release
    home=$(mktemp -d)
    trap 'rm -rf "$home"' EXIT
    tests/loopback-only.sh env -i HOME="$home" PATH="$builds/release/bin:$PATH" \
        dsh-airlock --test tests/egress/egress.yaml --read "$builds/release/bin" \
        --junit "$builds/results/egress.xml"
}

stage_toolchains() {
    build release
    for programs in /usr/lib/postgresql/*/bin "$tools/postgres/bin" "$tools/rust/bin" "$tools/toolchains/bin"; do
        PATH=$programs:$PATH
    done
    export AIRLOCK_YARN_1="$tools/yarn-1/bin"
    run_node_tests release tests/toolchains/*.test.mjs
}

# What a Mac gets: clang, the newest mbedTLS, and no splice. That mbedTLS is linked in, as install.sh does.
stage_portable() {
    build_sanitized portable -DCMAKE_C_COMPILER=clang -DAIRLOCK_SPLICE=OFF -DAIRLOCK_MBEDTLS="$tools/mbedtls"
    run_unit_tests portable
    set --
    for name in clients confinement forwarding hello inspection key-echo memory patience reuse trap tunnels; do
        set -- "$@" "tests/e2e/proxy-$name.test.mjs"
    done
    run_node_tests portable "$@"
}

# See tests/seatbelt/README.md.
stage_seatbelt() {
    target=stand-in
    build seatbelt --toolchain "$PWD/tests/seatbelt/toolchain.cmake" -DCMAKE_BUILD_TYPE=Debug -DAIRLOCK_TESTS=ON
    find "$builds/seatbelt" -name '*.gcda' -delete
    set --
    for file in tests/e2e/*.test.mjs; do
        case ${file#tests/e2e/} in
        *-linux.test.mjs) ;;
        # The proxy's own profile has a say in these.
        proxy-confinement.* | proxy-key-store.* | proxy-log.* | proxy-names.* | proxy-start.*) set -- "$@" "$file" ;;
        # These start no box.
        allowlist-* | ask-permission.* | bundle* | certificates.* | console-api.* | console-page.* | docs.*) ;;
        dsh-plugins.* | dsh-review.* | proxy-* | reload.* | report*) ;;
        # These take long, and ask nothing of the back end that the other tests of dsh and the proof do not.
        dsh-providers.* | dsh-releases.* | dsh-search.* | dsh-waits.* | homes-web.* | model-hosts.*) ;;
        proof-guards.* | search-results.* | web-chat.*) ;;
        *) set -- "$@" "$file" ;;
        esac
    done
    # Each file has a pretend Mac of its own: there, all boxes share the machine's ports.
    # shellcheck disable=SC2016 # the inner shell expands these
    printf '%s\n' "$@" tests/seatbelt/*.test.mjs |
        AIRLOCK_BIN=$builds/seatbelt/bin DSH_AIRLOCK_ROOT=$tools/root PATH=$(node_folder "$tools/root"):$PATH \
            xargs -n 1 -P "$cores" sh -c 'said=$(tests/seatbelt/mac.sh node --test --test-reporter=spec \
                --test-timeout=300000 "$0" 2>&1); status=$?; printf "%s\n%s\n" "$0" "$said"; exit $status'
    tests/seatbelt/coverage.sh "$builds/seatbelt"
}

stage_fuzz() {
    build fuzz -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug -DAIRLOCK_FUZZ=ON
    for source in tests/fuzz/*_fuzz.c; do
        name=$(basename "$source" _fuzz.c)
        corpus=$builds/fuzz/corpus/$name seeds=tests/fuzz/seeds/$name
        mkdir -p "$corpus"
        if ! "$builds/fuzz/tests/${name}_fuzz" -max_total_time="${FUZZ_SECONDS:-60}" -timeout=20 \
            -artifact_prefix="$corpus-" "$corpus" "$seeds" >"$corpus.log" 2>&1; then
            tail -n 60 "$corpus.log"
            return 1
        fi
        echo "$name: $(grep '^Done' "$corpus.log")"
    done
}
