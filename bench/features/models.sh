# shellcheck shell=sh
# Requests for a model on one connection, over plain HTTP, so that no cipher hides what the checks cost.
serve_sink 8000
echo 'allow: [{host: "localhost:8000", methods: POST}]' >"$HOME/rules.yaml"
mkdir plain secrets
for n in $(seq 50); do echo "KEY_$n=$(echo "$n" | sha256sum | cut -c -40)"; done >secrets/.env

# post WORKSPACE PATH COUNT
post() {
    echo "dsh-airlock --workspace $1 --allowlist $HOME/rules.yaml --exec curl -sf --json @body localhost:8000/$2?[1-$3]"
}

for sizes in '2 1000' '200 200' '5000 10'; do
    kilobytes=${sizes% *} count=${sizes#* }
    python3 -c '
import json, sys
code = open(json.decoder.__file__).read()[:1850]
messages = [{"role": "tool", "tool_call_id": f"call_{n}", "content": code} for n in range(int(sys.argv[1]) // 2)]
print(json.dumps({"model": "a", "messages": messages}))' "$kilobytes" | tee plain/body >secrets/body
    compare "$count requests of $kilobytes kB" true 'To a host with request rules' "$(post plain other "$count")" \
        'To a model' "$(post plain v1/messages "$count")" 'With 50 secrets' "$(post secrets v1/messages "$count")"
done
