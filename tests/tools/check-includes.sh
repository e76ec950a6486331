#!/bin/sh
# Fails if a C file includes one from a folder that stands below its own in the table of docs/architecture.md,
# if the launcher includes the proxy, or if a folder is missing from that table. Takes the files to check.
set -eu
awk -F '[`"]' '
    function folder_of(path) { sub(/[^\/]*$/, "", path); return path }
    function refuse(why) { print FILENAME ":" FNR ": " why; has_failed = 1 }

    FILENAME ~ /\.md$/ { if (/^\| `[a-z_\/]+\/` \|/) rank[$2] = FNR; next }
    FNR == 1 && !((own = folder_of(FILENAME)) in rank) { refuse(own " is not in docs/architecture.md") }
    /^#include "/ && own in rank {
        other = folder_of($2)
        if (!(other in rank) || rank[other] > rank[own] || (own ~ /^launcher/ && other ~ /^proxy/))
            refuse(own " may not include " $2)
    }
    END { exit has_failed }
' docs/architecture.md "$@"
