# shellcheck shell=sh
# Finds or fetches Node, and links ROOT/node to it. Needs dialogue.sh and packages.sh.

# What a machine with no Node gets. The hashes are those of the .tar.gz files in the release's SHASUMS256.txt.
node_version=24.22.3
node_hashes='
darwin-arm64 ff6e17d4874b76d272212b908cc020d6e815fba5a6c7eaaa06add725840307fd
darwin-x64 977614af0504c81045e7fd85596dbca0e5f951b96681516dadafedcca8c447f7
linux-arm64 261af2af250dfd7e9f25cf151d1b2713a0adf8f10a9ad116c4947f68627affe8
linux-x64 061ec3e3062115705b56b51fa9cc330ab50d34b6969387d4e4b1a50c6809acc2
'
node_release=${node_version%%.*}
node_mirror=${DSH_AIRLOCK_NODE_MIRROR:-https://nodejs.org/dist}

# Node honours proxy variables from 22.21 and from 24.
is_new_enough_node() {
    case $("$1" --version 2>/dev/null </dev/null) in
    v22.2[1-9].* | v22.[3-9][0-9].* | v2[4-9].* | v[3-9][0-9].*) return 0 ;;
    *) return 1 ;;
    esac
}

# Sees through a version manager's shim, and names a Homebrew Node by the link that outlives an upgrade.
lasting_path_of_node() {
    "$1" -p process.execPath | sed 's|/Cellar/\([^/]*\)/[^/]*/|/opt/\1/|'
}

node_platform() {
    echo "$(uname -s)-$(uname -m)" | sed 's/^Linux/linux/; s/^Darwin/darwin/; s/x86_64$/x64/; s/aarch64$/arm64/'
}

# download_node ROOT: puts the pinned release in ROOT/node-runtime. A failure leaves the one that was there.
download_node() (
    platform=$(node_platform) new=$1/node-runtime.new
    hash=$(echo "$node_hashes" | sed -n "s/^$platform //p")
    [ -n "$hash" ] || die "no build of Node is pinned for $platform"
    trap 'rm -rf "$new"' EXIT
    trap 'exit 130' HUP INT TERM
    rm -rf "$new" && mkdir "$new" || exit
    download "${node_mirror%/}/v$node_version/node-v$node_version-$platform.tar.gz" "$hash" "$new/archive" || exit
    # Root would otherwise give the files to whoever has the packer's user id here.
    tar -xzf "$new/archive" -C "$new" --strip-components=1 --no-same-owner && rm "$new/archive" || exit
    is_new_enough_node "$new/bin/node" ||
        die "Node's own build does not run here; it needs glibc 2.28 or macOS 13.5, and a folder that allows programs"
    echo "$node_version" >"$new/pinned" && rm -rf "$1/node-runtime" && mv "$new" "$1/node-runtime"
)

# fetch_node ROOT: sets $node. A package manager that the user has chosen comes first.
fetch_node() {
    say "dsh needs Node $node_release (or 22.21 and later), and there is none on PATH"
    node=$1/node-runtime/bin/node
    if has brew; then
        brew_install "node@$node_release"
        node=$(brew --prefix "node@$node_release")/bin/node
        return
    fi
    if has micromamba && confirm "Install Node $node_release in $1/node-runtime with micromamba?"; then
        conda_install micromamba "$1/node-runtime" "nodejs=$node_release" && return
        say "micromamba could not install Node; its message is above"
    fi
    confirm "Download Node $node_version into $1/node-runtime?" && download_node "$1" && return
    die "Node is still missing. Name a mirror of nodejs.org/dist in DSH_AIRLOCK_NODE_MIRROR, or install" \
        "Node $node_release yourself and name it: DSH_AIRLOCK_NODE=/path/to/node $0"
}

# update_node ROOT: nobody else updates a Node that we downloaded, so it follows the pin.
update_node() {
    # shellcheck disable=SC3013 # every sh has -ef
    [ "$1/node" -ef "$1/node-runtime/bin/node" ] && [ -f "$1/node-runtime/pinned" ] || return 0
    [ "$(cat "$1/node-runtime/pinned")" != "$node_version" ] || return 0
    download_node "$1" || say "Node $("$1/node" --version) stays for now; run this again to get $node_version"
}

check_chosen_node() {
    [ -z "${DSH_AIRLOCK_NODE:-}" ] || is_new_enough_node "$DSH_AIRLOCK_NODE" ||
        die "DSH_AIRLOCK_NODE is $DSH_AIRLOCK_NODE, which is not a program of Node $node_release" \
            "(or 22.21 and later); correct it, or unset it"
}

# link_node ROOT: takes DSH_AIRLOCK_NODE, else the earlier choice, else PATH's, else fetches one.
link_node() {
    check_chosen_node
    mkdir -p "$1"
    if [ -n "${DSH_AIRLOCK_NODE:-}" ]; then
        node=$DSH_AIRLOCK_NODE
    elif is_new_enough_node "$1/node"; then
        update_node "$1"
        return
    elif is_new_enough_node node; then
        node=node
    else
        fetch_node "$1"
    fi
    node=$(lasting_path_of_node "$node")
    is_new_enough_node "$node" || die "Node does not run; name one that does in DSH_AIRLOCK_NODE"
    ln -sfn "$node" "$1/node"
}

# node_folder ROOT: holds npm too, and goes first on PATH for it.
node_folder() {
    dirname "$(readlink "$1/node")"
}
