# shellcheck shell=sh disable=SC2016
# This Node composes dsh's settings, and ends at once where it would boot dsh: what is left is our part.
node=$(realpath "$DSH_AIRLOCK_ROOT/node")
mkdir -p "$HOME/node/bin"
cat >"$HOME/node/bin/node" <<END
#!/bin/sh
case "\$*" in *--dump-config) exec "$node" "\$@" ;; esac
END
chmod +x "$HOME/node/bin/node"
web="dsh-airlock --workspace . --model ollama/m --web"
export DSH_AIRLOCK_NO_BROWSER=1
compare "What we add to a start of dsh's web UI" true \
    'With the console and the UI proxy' "env DSH_AIRLOCK_NODE=$HOME/node/bin/node $web --read ${node%/bin/*}"

# Signs in as the frame does, and then loads dsh's page, 100 times and 1,000.
serve 3090 "$node" "$(realpath "$DSH_AIRLOCK_ROOT/dsh/node_modules/.bin/dsh")" --profile web --port 3090 --no-open
serve 3080 sh -c "exec $web >$HOME/url"
until [ -s "$HOME/url" ]; do sleep 0.05; done
entry=$(curl -s "$(cat "$HOME/url")" | grep -o 'http:[^"]*/enter?[^"]*')
curl -sfL -o /dev/null -c "$HOME/cookies" "$entry"
for count in 100 1000; do
    compare "$count requests to dsh's web UI" true \
        'Outside' "curl -sf http://127.0.0.1:3090/?[1-$count]" \
        'Through the UI proxy' "curl -sf -b $HOME/cookies ${entry%%/.airlock*}/?[1-$count]"
done
