#!/bin/sh
# Runs a command on a pretend Mac: with only loopback, /private, and the stand-in's sandbox-exec, log and nettop.
# AIRLOCK_BIN is the bin folder of a build with toolchain.cmake. Nothing outside its namespaces changes.
set -eu

if [ "${1:-}" != --inside ]; then
    [ -x "${AIRLOCK_BIN:-}/../stand-in/kernel" ] || {
        echo "$0: run tests/run.sh seatbelt, then set AIRLOCK_BIN to build-tests/seatbelt/bin" >&2
        exit 2
    }
    as_self=
    [ "$(id -u)" = 0 ] || as_self='--map-current-user --keep-caps'
    # shellcheck disable=SC2086 # none or two words
    exec "$(dirname "$0")/../loopback-only.sh" unshare $as_self --mount --uts --pid --kill-child "$0" --inside "$@"
fi
shift
programs=$(realpath "$AIRLOCK_BIN/../stand-in")
sources=$(realpath "$(dirname "$0")/programs")
folder=$(pwd -P)

# Only somewhere to build the new root: every Linux has it, and no checkout lies in it.
root=/sys/fs
mount -t tmpfs -o mode=755 mac $root
cd $root
mkdir -p private/var/run proc run/stand-in/bin run/stand-in/proc run/stand-in/old-root
mkdir -p Applications Library/Keychains System/Library Users Volumes private/var/log private/var/folders/T
ln -s private/etc private/tmp private/var .

# show PATH: the same link or folder in the new root, unless it is there already.
show() {
    case $1 in /etc | /tmp | /var/*) place=private$1 ;; *) place=.$1 ;; esac
    if [ -e "$place" ] || [ -L "$place" ]; then return; fi
    if [ -L "$1" ]; then cp -P "$1" "$place"; elif [ -d "$1" ]; then mkdir "$place" && mount --rbind "$1" "$place"; fi
}

for path in /bin /dev /etc /lib* /opt /sbin /tmp /usr /var/*; do show "$path"; done
for path in "$folder" "$programs" "$HOME" "${DSH_AIRLOCK_ROOT:-}" "$(realpath -m "$folder/node_modules")"; do
    show "$(echo "$path" | cut -d/ -f1,2)"
done
mount -t proc proc proc
mount --bind proc run/stand-in/proc

# A Mac's sh is bash.
ln -s bash run/stand-in/bin/sh
cp "$programs/sandbox-exec" "$programs/log" run/stand-in/bin
cp "$sources/nettop.sh" run/stand-in/bin/nettop
mount -t overlay -o "lowerdir=$root/run/stand-in/bin:/usr/bin" bin usr/bin

# Only a Mac's resolver knows its own name.
hostname pretend-mac.local
printf '127.0.0.1 localhost\n255.255.255.255 broadcasthost\n::1 localhost\n' >run/stand-in/hosts
mount --bind run/stand-in/hosts private/etc/hosts

PATH=$PATH:/usr/sbin:/sbin pivot_root . run/stand-in/old-root
umount --lazy /run/stand-in/old-root
cd "$folder"
if [ "$(id -u)" != 0 ]; then set -- setpriv --inh-caps=-all --ambient-caps=-all "$@"; fi
exec "$programs/kernel" "$@"
