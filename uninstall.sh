#!/bin/sh
# A copy of this is installed, so it works with no checkout, and then knows its own prefix.
set -eu
unset CDPATH
here=$(cd "$(dirname "$0")" && pwd)
case $here in
*/share/dsh-airlock) library=$here/lib default_prefix=${here%/share/dsh-airlock} ;;
*) library=$here/packaging/lib default_prefix=$HOME/.local ;;
esac
# shellcheck source=packaging/lib/dialogue.sh
. "$library/dialogue.sh"

usage() {
    cat <<'END'
Usage: uninstall.sh

Removes the programs and the pinned dsh from PREFIX (default ~/.local). Allowlists, keys, logs and sessions stay.
END
}

case ${1:-} in
'') ;;
--help | -h) usage && exit ;;
*) refuse_usage "there is no option $1" ;;
esac

prefix=$(absolute "${PREFIX:-$default_prefix}")
[ -e "$prefix/bin/airlock-proxy" ] || [ -d "$prefix/share/dsh-airlock" ] ||
    die "dsh-airlock is not installed in $prefix; set PREFIX to where it is"
if dpkg-query --search "$prefix/bin/airlock-proxy" >/dev/null 2>&1; then
    die "this copy came from a package; remove it with: sudo apt-get remove dsh-airlock"
fi
cd "$prefix"

if [ -x bin/dsh-airlock-apparmor ]; then bin/dsh-airlock-apparmor --remove || :; fi
rm -f bin/airlock-proxy bin/dsh-airlock bin/dsh-airlock-get-dsh bin/dsh-airlock-apparmor \
    share/man/man1/airlock-proxy.1 share/man/man1/dsh-airlock.1 \
    share/bash-completion/completions/airlock-proxy share/bash-completion/completions/dsh-airlock \
    share/fish/vendor_completions.d/airlock-proxy.fish share/fish/vendor_completions.d/dsh-airlock.fish \
    share/zsh/site-functions/_dsh-airlock share/systemd/user/airlock-proxy.service
rm -rf share/doc/dsh-airlock

# By name, because a user whose XDG_STATE_HOME is ~/.local/share has their logs in the same folder.
for name in dsh dsh.new node node-runtime node-runtime.new pin lib apparmor.in airlock-proxy.plist uninstall.sh; do
    rm -rf "share/dsh-airlock/$name"
done
rmdir share/dsh-airlock 2>/dev/null || :

fake_home=${DSH_AIRLOCK_HOME:-$HOME/.dsh-airlock}
say "removed from $prefix. Your data is kept in:"
printf '  %s\n' "${XDG_CONFIG_HOME:-$HOME/.config}/dsh-airlock" "${XDG_STATE_HOME:-$HOME/.local/state}/dsh-airlock" \
    "$fake_home" >&2
if [ -d "${fake_home%/}-projects" ]; then printf '  %s\n' "${fake_home%/}-projects" >&2; fi
