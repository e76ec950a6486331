#!/bin/sh
# Apple's mktemp prefers a folder that the box cannot write to $TMPDIR. A script that goes on with the empty
# name then works on the current folder, or deletes it. So where no template is given, this gives one. And $TMPDIR
# takes the place of /tmp and /var/tmp, as it does on Linux.
for word; do
    shift
    path=${word#-p} && path=${path#--tmpdir=}
    name=${path#/private} && name=${name#/var}
    case $name in
    /tmp | /tmp/) word=${word%"$path"}${TMPDIR:?} ;;
    /tmp/*/*) ;;
    /tmp/*XXX*) word=${TMPDIR:?}${name#/tmp} ;;
    esac
    set -- "$@" "$word"
done
prefix='' flags='' folder=''
while getopts :dqup:t: option; do
    case $option in
    t) prefix=$OPTARG ;;
    p) folder=$OPTARG ;;
    d | q | u) flags="$flags -$option" ;;
    *) exec /usr/bin/mktemp "$@" ;;
    esac
done
shift $((OPTIND - 1))
[ -z "$folder" ] || for word; do
    shift
    set -- "$@" "$folder/$word"
done
if [ -n "$prefix" ] || [ $# = 0 ]; then set -- "${folder:-${TMPDIR:?}}/${prefix:-tmp}.XXXXXXXXXX" "$@"; fi
# shellcheck disable=SC2086 # several words
exec /usr/bin/mktemp $flags -- "$@"
