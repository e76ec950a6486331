# shellcheck shell=sh disable=SC2154 # the launcher sets the variables that start with _
# Stands before pnpm where the box's store cannot go by the name of the user's. node_modules records the store that
# filled it, and pnpm works with no other. So the record names the box's store only while pnpm changes packages.

# rename_store FROM TO
rename_store() {
    [ -f "$record" ] || return 0
    content=$(cat "$record")
    case $content in
    *"$1"/v*) printf '%s\n' "${content%%"$1"/v*}$2/v${content#*"$1"/v}" >"$record" ;;
    esac
}

case $1 in run | exec | test | start | dev | dlx) exec "$_pnpm" "$@" ;; esac

folder=$PWD
while [ -n "$folder" ] && [ ! -f "$folder/pnpm-lock.yaml" ] && [ ! -f "$folder/pnpm-workspace.yaml" ]; do
    folder=${folder%/*}
done
record=${folder:-$PWD}/node_modules/.modules.yaml
own=$HOME/.local/share/pnpm/store

rename_store "$AIRLOCK_PNPM_STORE" "$own"
trap 'rename_store "$own" "$AIRLOCK_PNPM_STORE"' EXIT
trap 'exit 130' INT TERM HUP
"$_pnpm" "$@"
