#!/bin/sh
# nettop -L 1 -n -x -J state, as others have captured it on macOS 27. Every socket is given to one process.
[ "$*" = '-L 1 -n -x -J state' ] || exit 64
owner=launchd.1
case $(tr '\0' ' ' </proc/$PPID/environ) in
*STAND_IN_NETTOP=own*) owner=dsh-airlock.$PPID ;;
*STAND_IN_NETTOP=cut*) trap 'exit 1' EXIT ;;
esac
printf 'time,,state,\n12:00:00.000001,%s,,\n' "$owner"
for table in tcp tcp6 udp udp6; do
    case $table in *6) kind=$table mark=. ;; *) kind=${table}4 mark=: ;; esac
    sed 1d /proc/net/$table | while read -r _ own peer _; do
        case $peer in *:0000) peer="*$mark*" ;; *) peer=localhost$mark$((0x${peer#*:})) ;; esac
        echo "12:00:00.000001,$kind *$mark$((0x${own#*:}))<->$peer,,"
    done
done
