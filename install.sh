#!/bin/sh
set -eu
unset CDPATH
source_folder=$(cd "$(dirname "$0")" && pwd)
. "$source_folder/packaging/lib/dialogue.sh"
. "$source_folder/packaging/lib/packages.sh"
. "$source_folder/packaging/lib/mbedtls.sh"
. "$source_folder/packaging/lib/node.sh"
. "$source_folder/packaging/lib/runtime.sh"

usage() {
    cat <<'END'
Usage: ./install.sh [OPTION...]

Builds dsh-airlock, and installs it with the pinned dsh. Run it again to upgrade.

  --prove                  then run the network proof
  --dsh DIR                use the dsh that is installed in DIR, and run the proof on it
  --without-dsh            install the programs alone: enough for the proxy, --exec and --test

PREFIX is where it goes (default ~/.local). DSH_AIRLOCK_NODE names the Node that runs dsh.
Where there is none, it is downloaded from nodejs.org/dist, or from DSH_AIRLOCK_NODE_MIRROR.
Where mbedTLS is older than 3.6, it is downloaded from GitHub, or from DSH_AIRLOCK_MBEDTLS_MIRROR.
END
}

read_options() {
    prove=false own_dsh='' with_dsh=true
    while [ $# -gt 0 ]; do
        case $1 in
        --prove) prove=true ;;
        --without-dsh) with_dsh=false ;;
        --dsh=?*) prove=true own_dsh=$(absolute "${1#*=}") ;;
        --dsh)
            [ -n "${2:-}" ] || refuse_usage "--dsh needs a folder"
            prove=true own_dsh=$(absolute "$2")
            shift
            ;;
        --help | -h) usage && exit ;;
        *) refuse_usage "there is no option $1" ;;
        esac
        shift
    done
    if $prove && ! $with_dsh; then refuse_usage "the proof needs dsh, so leave out --without-dsh"; fi
}

check_choices() {
    if $with_dsh; then check_chosen_node; fi
    [ -z "$own_dsh" ] || modules_with_dsh "$own_dsh" >/dev/null
    if ! { mkdir -p "$prefix/bin" "$prefix/share" && [ -w "$prefix/bin" ] && [ -w "$prefix/share" ]; }; then
        die "cannot write to $prefix; set PREFIX to a folder of yours"
    fi
}

build_and_install() {
    build=$(mktemp -d "${TMPDIR:-/tmp}/dsh-airlock-build.XXXXXX")
    trap 'rm -rf "$build"' EXIT
    trap 'exit 130' HUP INT TERM
    choose_mbedtls "$(absolute "$build/mbedtls")"
    say "building"
    if ! {
        cmake -S "$source_folder" -B "$build" -DCMAKE_INSTALL_PREFIX="$prefix" -DAIRLOCK_MBEDTLS="$mbedtls" \
            ${homebrew_prefix:+"-DCMAKE_PREFIX_PATH=$homebrew_prefix"} &&
            cmake --build "$build" --parallel "$(getconf _NPROCESSORS_ONLN)" &&
            cmake --install "$build"
    } >"$build/log" 2>&1; then
        tail -n 40 "$build/log" >&2
        die "the build failed; the end of its output is above"
    fi
}

offer_apparmor_profile() {
    [ "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns 2>/dev/null)" = 1 ] || return 0
    "$prefix/bin/dsh-airlock-apparmor" --check && return
    say "AppArmor forbids user namespaces here, and the box cannot be built without them"
    # A change to the machine's security policy is never made unasked.
    at_terminal && "$prefix/bin/dsh-airlock-apparmor" && return
    say "to allow them for dsh-airlock alone, run: $prefix/bin/dsh-airlock-apparmor"
}

tell_next_step() {
    say "installed in $prefix"
    case :$PATH: in
    *:"$prefix/bin":*) ;;
    *) say "$prefix/bin is not on PATH; add this to your shell's profile: export PATH=\"$prefix/bin:\$PATH\"" ;;
    esac
    if $with_dsh && ! $prove; then
        say "to see it work, with no key and no network, run: dsh-airlock --prove"
        say "to add a model in your browser, run: dsh-airlock --setup; after that, dsh-airlock opens a chat"
    fi
}

read_options "$@"
prefix=$(absolute "${PREFIX:-$HOME/.local}")
prefix=${prefix%/}
export DSH_AIRLOCK_ROOT="${DSH_AIRLOCK_ROOT:-$prefix/share/dsh-airlock}"
check_choices
need_build_tools
install_needed
build_and_install
if $with_dsh; then
    "$prefix/bin/dsh-airlock-get-dsh" ${own_dsh:+--dsh "$own_dsh"}
fi
offer_apparmor_profile
tell_next_step
if $prove; then
    "$prefix/bin/dsh-airlock" --prove
fi
