# shellcheck shell=sh
# Installs dsh in ROOT/dsh. Needs dialogue.sh and node.sh.

# npm_install_locked ROOT FOLDER: installs exactly what FOLDER's lock names, and runs none of its scripts.
npm_install_locked() (
    [ -x "$(node_folder "$1")/npm" ] || has npm || die "there is no npm beside Node or on PATH; install it"
    cd "$2" && env PATH="$(node_folder "$1"):$PATH" npm ci --ignore-scripts --prefer-offline --no-audit \
        --no-fund --no-update-notifier --loglevel=error >&2
)

# Puts ROOT/dsh.new in the place of ROOT/dsh. Until here, a failure leaves the old one working.
replace_dsh() {
    rm -rf "$1/dsh"
    mv "$1/dsh.new" "$1/dsh"
}

begin_new_dsh() {
    rm -rf "$1/dsh.new"
    mkdir "$1/dsh.new"
}

# install_pinned_dsh ROOT PIN_FOLDER
install_pinned_dsh() {
    if cmp -s "$2/package-lock.json" "$1/dsh/package-lock.json" && holds_dsh "$1/dsh/node_modules"; then
        return
    fi
    say "installing the pinned dsh in $1/dsh"
    begin_new_dsh "$1"
    cp "$2/package.json" "$2/package-lock.json" "$2/.npmrc" "$1/dsh.new"
    if ! npm_install_locked "$1" "$1/dsh.new"; then
        rm -rf "$1/dsh.new"
        die "npm could not install dsh; fix what it names above, and run this again"
    fi
    replace_dsh "$1"
}

holds_dsh() {
    [ -f "$1/@deepseek-ai/dsh/package.json" ]
}

# modules_with_dsh FOLDER: the node_modules that holds dsh. FOLDER is a project, an npm prefix, that
# node_modules, or dsh's own package.
modules_with_dsh() {
    for modules in "$1/node_modules" "$1/lib/node_modules" "$1" "$1/../.."; do
        if holds_dsh "$modules"; then
            (cd -P "$modules" && pwd)
            return
        fi
    done
    die "there is no dsh in $1; name the folder that holds node_modules/@deepseek-ai/dsh"
}

# link_own_dsh ROOT FOLDER
link_own_dsh() {
    modules=$(modules_with_dsh "$2")
    # Replacing ROOT/dsh with a link into itself would delete it.
    case $modules in "$(cd -P "$1" && pwd)"/dsh/*) return ;; esac
    begin_new_dsh "$1"
    ln -s "$modules" "$1/dsh.new/node_modules"
    replace_dsh "$1"
}
