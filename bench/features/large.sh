# shellcheck shell=sh disable=SC2016
# Large inputs of the kinds that users bring: a monorepo, many secrets, and a request with images.
python3 - <<'END'
import base64, json, os, random
random.seed(1)
def write(path, text=""):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    open(path, "w").write(text)
def secrets(count):
    return "".join(f"SERVICE_{n}_KEY=sk-live-{random.randbytes(16).hex()}\n" for n in range(count))

for package in range(500):
    write(f"monorepo/packages/p{package}/.env", secrets(10))
    for n in range(100):
        write(f"monorepo/packages/p{package}/{'node_modules' if n % 2 else 'src'}/part-{n // 10}/{n}.js")
write("few/.env", secrets(10))
write("many/.env", secrets(15000))
code = open(json.decoder.__file__).read()
text = [{"role": "tool", "content": code + "sk-live-not-a-secret " * 20}] * 800
image = {"type": "image", "source": {"type": "base64", "data": base64.b64encode(random.randbytes(3750000)).decode()}}
write("bodies/20", json.dumps({"model": "a", "messages": text + [{"role": "user", "content": [image] * 2}]}))
END
git -C monorepo init -q
git -C monorepo add -- '*/src/*'
mkdir none
for workspace in none few many; do ln bodies/20 $workspace/body; done
mkdir -p "$HOME/.config/dsh-airlock/projects/wildcards"
echo 'rules: [{path: "./packages/*/.env", deny: [read]}]' >"$HOME/.config/dsh-airlock/projects/wildcards/permissions.yaml"

start='dsh-airlock --workspace'
compare 'Start and exit' true \
    'An empty workspace' "$start none --exec true" \
    '15 000 secrets in one file' "$start many --exec true" \
    'A monorepo of 50 000 files and 5 000 secrets' "$start monorepo --exec true" \
    'The same with a wildcard that matches 500 files' "$start monorepo --project wildcards --exec true" \
    'The same monorepo with `--ephemeral`' "$start monorepo --ephemeral --exec true"

serve_sink 8000
echo 'allow: [{host: "localhost:8000", methods: POST}]' >"$HOME/rules.yaml"
post() {
    echo "$start $1 --allowlist $HOME/rules.yaml --exec curl -sf -H Expect: --json @body localhost:8000/$2"
}
compare 'A request of 20 MB' true 'To a host with request rules' "$(post none other)" 'To a model' "$(post none v1/messages)" \
    'With 10 secrets' "$(post few v1/messages)" 'With 15 000 secrets' "$(post many v1/messages)"
