#!/bin/sh
# Apple's mktemp prefers a folder that the box cannot write to $TMPDIR. A script that goes on with the empty
# name then works on the current folder, or deletes it. So where no template is given, this gives one.
prefix='' flags=''
while getopts :dqut: option; do
    case $option in
    t) prefix=$OPTARG ;;
    d | q | u) flags="$flags -$option" ;;
    *) exec /usr/bin/mktemp "$@" ;;
    esac
done
shift $((OPTIND - 1))
if [ -n "$prefix" ] || [ $# = 0 ]; then set -- "${TMPDIR:?}/${prefix:-tmp}.XXXXXXXXXX" "$@"; fi
# shellcheck disable=SC2086 # several words
exec /usr/bin/mktemp $flags -- "$@"
