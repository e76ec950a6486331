#!/bin/sh
# time-feature.sh FILE WORKSPACE: runs one file of bench/features/ there, with the functions below.
# features.sh calls this in a fresh home and network namespace.
set -eu
cd "$2"
servers=
trap '[ -z "$servers" ] || kill $servers' EXIT

# serve PORT COMMAND...: in the background, until the feature has been timed.
serve() {
    port=$1
    shift
    "$@" >/dev/null 2>&1 &
    servers="$servers $!"
    until [ -n "$(ss -Hltn "sport = $port")" ]; do kill -0 $! && sleep 0.05; done
}

# serve_sink PORT: reads each POST, and answers 204.
serve_sink() {
    serve "$1" python3 -c '
import sys
from http.server import *
class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()' "$1"
}

# compare JOB BEFORE_EACH CASE COMMAND...: the cases take turns, after one round that does not count.
# Prints a row for each, with its median. No name may hold a comma.
compare() {
    job=$1 before=$2
    shift 2
    for _ in $(seq $(($# / 2))); do
        set -- "$@" --command-name "$1" "$2"
        shift 2
    done
    for round in $(seq 0 "$ROUNDS"); do
        hyperfine -N --runs 1 --style none --prepare "$before" --export-csv "$HOME/round.csv" "$@"
        [ "$round" = 0 ] || awk -F, 'NR > 1 { print NR "," $1 "," $2 * 1000 }' "$HOME/round.csv"
    done >"$HOME/rounds.csv"
    sort -t, -k1,1n -k3,3g "$HOME/rounds.csv" | awk -F, -v job="$job" -v middle=$(((ROUNDS + 1) / 2)) '
        ++seen[$1] == middle {
            printf "| %s | %s | %." ($3 < 100) "f | %s |\n", first ? "" : job, $2, $3,
                first ? sprintf("%.2f", $3 / first) : ""
            if (!first) first = $3
        }'
}

# shellcheck disable=SC1090 # each is checked by itself
. "$1"
