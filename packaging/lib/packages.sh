# shellcheck shell=sh
# Packages and downloads. For system packages, note what is missing with need(), then call
# install_needed(). Needs dialogue.sh.

missing_from_apt=
missing_from_brew=

on_macos() {
    [ "$(uname -s)" = Darwin ]
}

# Homebrew is on the compiler's path, and on the user's, only on Intel Macs.
homebrew_prefix=
if on_macos; then
    has brew || PATH=$PATH:/opt/homebrew/bin
    if has brew; then homebrew_prefix=$(brew --prefix); fi
fi

preprocess() {
    "${CC:-cc}" ${homebrew_prefix:+"-I$homebrew_prefix/include"} -E -x c -
}

has_header() {
    printf '#include <%s>\n' "$1" | preprocess
}

has_system_roots() {
    [ -s /etc/ssl/certs/ca-certificates.crt ] || [ -s /etc/pki/tls/certs/ca-bundle.crt ] || [ -s /etc/ssl/ca-bundle.pem ]
}

# need DEBIAN_PACKAGE HOMEBREW_FORMULA PROBE...: missing unless the probe holds. "-" stands for no package.
need() {
    debian=$1 formula=$2
    shift 2
    "$@" >/dev/null 2>&1 && return
    [ "$debian" = - ] || missing_from_apt="$missing_from_apt $debian"
    [ "$formula" = - ] || missing_from_brew="$missing_from_brew $formula"
}

need_build_tools() {
    if on_macos && ! xcode-select -p >/dev/null 2>&1; then
        die "Apple's compiler is missing; install it, then run this again: xcode-select --install"
    fi
    need gcc - has "${CC:-cc}"
    need libc6-dev - has_header stdio.h
    need cmake cmake has cmake
    need make - has make
    need libevent-dev libevent has_header event2/event.h
    need libmbedtls-dev mbedtls has_header mbedtls/ssl.h
    need libc-ares-dev c-ares has_header ares.h
    need libyaml-dev libyaml has_header yaml.h
    need libcjson-dev cjson has_header cjson/cJSON.h
    need libseccomp-dev - has_header seccomp.h
    need bubblewrap - has bwrap
    need shfmt shfmt has shfmt
    need ca-certificates - has_system_roots
}

# brew_install FORMULA...
brew_install() {
    has brew || die "these are missing: $*. Install Homebrew, then run: brew install $*"
    if ! { confirm "Run brew install $*?" && brew install "$@" >&2; }; then
        die "nothing can go on without these. Run this, then try again: brew install $*"
    fi
}

# apt_install PACKAGE...
apt_install() {
    has apt-get || die "install what Debian calls these with your package manager, then try again: $*"
    confirm "Install $* with apt-get?" && {
        # One unreachable source fails an update, though the others may hold all that we need.
        as_root apt-get update -qq || :
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
    } >&2 && return
    die "packages are missing. Run this, then try again: sudo apt-get update && sudo apt-get install $*"
}

# shellcheck disable=SC2086 # the lists are split into words
install_needed() {
    if on_macos; then
        [ -z "$missing_from_brew" ] || brew_install $missing_from_brew
    else
        [ -z "$missing_from_apt" ] || apt_install $missing_from_apt
    fi
    missing_from_apt='' missing_from_brew=''
}

sha256_of() {
    if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# download URL SHA256 FILE: holds only if FILE then has that hash.
download() {
    need curl - has curl
    need ca-certificates - has_system_roots
    install_needed
    say "downloading ${1##*/}"
    if ! curl --fail --location --silent --show-error --connect-timeout 30 --speed-time 60 --output "$3" --url "$1"; then
        say "could not download ${1##*/}; curl's message is above"
    elif [ "$(sha256_of "$3")" != "$2" ]; then
        say "${1##*/} was thrown away: its SHA-256 is $(sha256_of "$3"), not the pinned $2"
    else
        return 0
    fi
    rm -f "$3"
    return 1
}

# conda_install MICROMAMBA FOLDER SPEC...: a fresh environment, from conda-forge whatever the user's channels are.
conda_install() {
    micromamba=$1 folder=$2
    shift 2
    say "getting $* from conda-forge"
    rm -rf "$folder"
    # Its --quiet would hide errors too.
    "$micromamba" create --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >/dev/null
}
