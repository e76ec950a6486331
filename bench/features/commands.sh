# shellcheck shell=sh disable=SC2016
# A shell stands where dsh would, so that dsh's own time does not hide ours.
mkdir "$HOME/tool" data
cp "$(command -v shell_with_broker)" "$(command -v airlock-proxy)" "$HOME/tool"
git init -q
repeat() {
    echo "for _ in \$(seq $1); do $2; done" >"$3"
    echo "$HOME/tool/shell_with_broker '. ./$3'"
}

for count in 10 100; do
    compare "A run of $count commands" true \
        'All in one box' "$(repeat $count 'bash -c :' here.sh)" \
        'In the box for commands' "$(repeat $count '$CLIENT --command --bind -- bash -c :' beside.sh)" \
        'Each approved in a box of its own' "$(repeat $count '$CLIENT --command --bind -- bash -c "#granted"' own.sh)"
done
for count in 1000 10000; do
    compare "Deleting $count files" "sh -c 'mkdir -p many && cd many && seq $count | xargs touch'" \
        'No rule' "$HOME/tool/shell_with_broker 'rm -r many' alone" \
        'Beside a folder that denies delete' "$HOME/tool/shell_with_broker 'rm -r many' -d:$PWD/data alone"
done
