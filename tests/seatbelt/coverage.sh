#!/bin/sh
# coverage.sh BUILD: prints the share of macOS-only lines that have run, and fails below the aim.
# To see the lines themselves: gcov --stdout BUILD/CMakeFiles/*.dir/PATH.c.gcno
set -eu
aim=90

find "$1/CMakeFiles" -name '*.gcno' | sort | while read -r notes; do
    source=${notes#*/CMakeFiles/*.dir/}
    [ ! -f "${source%.gcno}" ] || gcov --no-output "$notes" 2>/dev/null |
        sed -n "/^File .*\\.c'/{n;s|^Lines executed:\\(.*\\)% of \\(.*\\)|\\1 \\2 ${source%.gcno}|p}"
done | awk -v aim=$aim '
    { ran = int($1 * $2 / 100 + 0.5); all_ran += ran; all += $2; printf "%4d of %4d  %s\n", ran, $2, $3 }
    END {
        printf "%d of %d macOS-only lines ran: %.1f%%, and the aim is %d%%\n", all_ran, all, 100 * all_ran / all, aim
        exit 100 * all_ran < aim * all
    }'
