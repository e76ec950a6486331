# shellcheck shell=sh
# Gets what the stages need. What no system package gives is kept in $tools, outside the checkout.

. packaging/lib/node.sh

tools=${XDG_CACHE_HOME:-$HOME/.cache}/dsh-airlock-tests
# The install tests have no network, so npm takes dsh from the cache that filled $tools/root.
export npm_config_cache="$tools/npm"

# It installs zig, actionlint and mbedTLS 4, which Debian 12 lacks and their makers do not put on npm.
micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
micromamba_hashes='
linux-64 366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
linux-aarch64 9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7
'

rustup_release=https://static.rust-lang.org/rustup/archive/1.29.0
rustup_hashes='
x86_64 4acc9acc76d5079515b46346a485974457b5a79893cfb01112423c89aeb5aa10
aarch64 9732d6c5e2a098d3521fca8145d826ae0aaa067ef2385ead08e6feac88fa5792
'

has_browser() {
    [ -n "${AIRLOCK_CHROMIUM:-}" ] || has chromium || has google-chrome
}

has_fuzzer_runtime() {
    ls "$(clang -print-resource-dir)"/lib/*/libclang_rt.fuzzer*
}

need_builder() {
    need_build_tools
    need ninja-build ninja has ninja
    need libcmocka-dev cmocka has_header cmocka.h
}

need_clients() {
    need iproute2 - has ip
    need curl - has curl
    need python3 - has python3
    need openssl - has openssl
    need openssh-client - has ssh
    need procps - has ps
    need strace - has strace
}

# Sets $micromamba to the user's own, or else to a copy in $tools.
get_micromamba() {
    micromamba=micromamba
    if has micromamba; then return; fi
    export MAMBA_ROOT_PREFIX="$tools/micromamba"
    micromamba=$MAMBA_ROOT_PREFIX/micromamba
    platform=linux-$(uname -m | sed 's/^x86_64$/64/')
    hash=$(echo "$micromamba_hashes" | sed -n "s/^$platform //p")
    mkdir -p "$MAMBA_ROOT_PREFIX"
    if [ ! -f "$micromamba" ] || [ "$(sha256_of "$micromamba")" != "$hash" ]; then
        if [ -z "$hash" ] || ! download "$micromamba_release/micromamba-$platform" "$hash" "$micromamba"; then
            die "lint, macos, portable and toolchains need micromamba; put it on PATH, or name other stages: tests/run.sh unit e2e"
        fi
    fi
    chmod +x "$micromamba"
}

# conda_tool NAME SPEC...: $tools/NAME, made again when the specs change or an earlier try was cut off.
conda_tool() {
    environment=$tools/$1
    shift
    [ "$(cat "$environment/spec" 2>/dev/null)" != "$*" ] || return 0
    get_micromamba
    conda_install "$micromamba" "$environment" "$@"
    echo "$*" >"$environment/spec"
}

# Debian 12 has these too old, or not at all, or would start them as services. They use the system's libraries, Java and our Node.
get_toolchains() {
    conda_tool toolchains --no-deps go gradle=9 mise pnpm=10 redis-server uv yarn=4
    conda_tool yarn-1 --no-deps yarn=1
    ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || conda_tool postgres postgresql
    rustc --version >/dev/null 2>&1 || conda_tool rust rust
    rustup=$tools/toolchains/bin/rustup
    if ! has rustup && [ ! -x "$rustup" ]; then
        hash=$(echo "$rustup_hashes" | sed -n "s/^$(uname -m) //p")
        download "$rustup_release/$(uname -m)-unknown-linux-gnu/rustup-init" "$hash" "$rustup" ||
            die "the stage toolchains needs rustup; put it on PATH"
        chmod +x "$rustup"
    fi
}

get_node_modules() {
    link_node "$tools/root"
    cmp -s package-lock.json node_modules/.installed-lock && return
    rm -rf node_modules # npm would empty the target of a link
    npm_install_locked "$tools/root" .
    cp package-lock.json node_modules/.installed-lock
}

# wanted STAGE...: whether any of them is to run.
wanted() {
    for candidate; do
        if is_among "$candidate" "$wanted_stages"; then return; fi
    done
    return 1
}

get_system_packages() {
    need git - has git
    if wanted unit e2e seatbelt install egress toolchains macos portable tidy fuzz; then need_builder; fi
    if wanted unit e2e seatbelt install egress toolchains portable; then need_clients; fi
    if wanted e2e seatbelt; then
        need chromium - has_browser
        need git-lfs git-lfs has git-lfs
    fi
    if wanted seatbelt toolchains; then need default-jdk-headless - has javac; fi
    if wanted seatbelt; then need hostname - has hostname; fi
    if wanted toolchains; then
        need chromium - has chromium
        need maven - has mvn
        need python3-pip - python3 -m pip --version
    fi
    if wanted install; then
        need dpkg-dev - has dpkg-shlibdeps
        for program in file fish mandoc zsh; do need $program - has $program; done
    fi
    if wanted format; then need clang-format - has clang-format; fi
    if wanted lint; then need shellcheck - has shellcheck; fi
    if wanted tidy; then need clang-tidy - has clang-tidy; fi
    if wanted fuzz portable; then
        need clang - has clang
        need libclang-rt-dev - has_fuzzer_runtime
    fi
    install_needed
}

get_tools() {
    wanted_stages=$1
    get_system_packages
    mkdir -p "$tools"
    if wanted e2e seatbelt install lint toolchains portable; then get_node_modules; fi
    if wanted e2e seatbelt install; then install_pinned_dsh "$tools/root" launcher/dsh/pin; fi
    if wanted toolchains; then get_toolchains; fi
    if wanted e2e seatbelt; then conda_tool pnpm --no-deps pnpm=10; fi
    if wanted lint; then conda_tool actionlint actionlint; fi
    if wanted macos; then conda_tool zig zig=0.15; fi
    if wanted macos portable; then conda_tool mbedtls 'mbedtls>=4'; fi
}
