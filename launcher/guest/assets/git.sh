# shellcheck shell=sh disable=SC2154 # git_wrapper.c puts the run's own variables before this
# Runs the real git, and makes up for what the box keeps from it: the signing key, and writing settings and hooks.
# Each variable starts with an underscore, so that none of the caller's changes on its way to git.

say() {
    printf 'dsh-airlock: %s\n' "$*" >&2
}

refuse() {
    say "$*; do that outside the box"
    exit 1
}

# The next git on PATH. Where this script is mounted over the system's, that one has been moved.
find_real() {
    _real=$_files/system/git
    [ "$0" = "$_files/bin/git" ] || return 0
    _rest=${PATH##*"$_files/bin:"}:/usr/bin:
    while [ -n "$_rest" ]; do
        _folder=${_rest%%:*} _rest=${_rest#*:}
        case $_folder in
        /usr/bin | /bin) [ ! -e "$_real" ] || return 0 ;;
        "$_files/bin") continue ;;
        esac
        if [ -f "$_folder/git" ] && [ -x "$_folder/git" ]; then
            _real=$_folder/git
            return
        fi
    done
}

# Sets _command, its _options between spaces, its _operands one a line, the _first and _last of those, and what
# chooses the repository. An option's value is no operand.
read_words() {
    _where=. _git_dir='' _work_tree='' _command='' _options=' ' _operands='' _first='' _last='' _valued=''
    for _word; do
        case $_command:$_valued$_word in
        :-C | :-c | :--git-dir | :--work-tree | :--namespace | :--config-env)
            _valued=$_word=
            continue
            ;;
        checkout:-[bB] | switch:-[cC] | worktree:-[bB] | *:--orphan | merge:-[msX] | *:--onto)
            _options="$_options$_word " _valued=$_word=
            continue
            ;;
        :-C=/*) _where=$_word ;;
        :-C=*) _where=$_where/$_word ;;
        :--git-dir=*) _git_dir=${_word#--git-dir=} ;;
        :--work-tree=*) _work_tree=${_word#--work-tree=} ;;
        :-*) ;;
        :*) _command=$_word ;;
        "$_command":-?*) _options="$_options$_word " ;;
        *) _operands=$_operands$_word$_newline _first=${_first:-$_word} _last=$_word ;;
        esac
        _valued=
    done
}

has_option() {
    for _pattern; do
        # shellcheck disable=SC2254 # it is a pattern
        case $_options in *\ $_pattern\ *) return 0 ;; esac
    done
    return 1
}

ask() {
    "$_real" -C "$_where" ${_git_dir:+"--git-dir=$_git_dir"} ${_work_tree:+"--work-tree=$_work_tree"} "$@" \
        2>/dev/null </dev/null
}

path_of() {
    ask rev-parse --path-format=absolute "$@"
}

# Whether the command needs nothing of ours.
is_plain() {
    case $_command in
    '' | add | apply | blame | cat-file | check-* | clean | clone | describe | diff | diff-* | for-each-ref) ;;
    grep | hash-object | log | ls-* | merge-base | rev-list | rev-parse | show | show-ref | status | version) ;;
    config | remote) [ -n "$_is_mediated" ] ;;
    *) return 1 ;;
    esac
}

# Reads an alias as the words that it stands for, and learns which of the settings that matter here are set.
read_settings() {
    _settings=$(ask config --get-regexp "^(commit\.gpgsign|tag\.(gpgsign|forcesign.*)|core\.hookspath|alias\.$_command)$")
    case $_settings in *"alias.$_command "[a-z]*)
        _meaning=${_settings##*"alias.$_command "}
        set -f
        # shellcheck disable=SC2086 # these are lists of words
        read_words -C "$_where" ${_meaning%%"$_newline"*} $_options $_operands
        set +f
        ;;
    esac
}

# What the user's settings say, but not the fake home's: there the key may lie in the box.
wants_signing() {
    case $_settings in *"$1"*) ;; *) return 1 ;; esac
    case $(ask config --show-scope --type=bool "$1") in global*) return 1 ;; *true) ;; *) return 1 ;; esac
}

# Notes, for the summary, where the commits that this run has made on this branch begin.
note_unsigned() {
    _made=${TMPDIR:-/tmp}/airlock-unsigned
    # shellcheck disable=SC2086 # a list of commits
    ask rev-list HEAD --not $_tips --remotes >>"$_made"
    [ -s "$_made" ] || return 0
    _oldest=$(ask rev-list --first-parent HEAD --not --remotes | grep -Ff "$_made" | tail -n 1)
    [ -n "$_oldest" ] || return 0
    _base=$(ask rev-parse -q --verify "$_oldest^") || _base=--root
    _branch=$(ask symbolic-ref -q --short HEAD) || _branch=HEAD
    printf '%s %s %s\n' "$_base" "$_branch" "$(path_of --show-toplevel)" >>"$(path_of --git-dir)/airlock-unsigned"
}

check_hooks() {
    case $_command:$_settings in push:* | *"core.hookspath /"*) ;; *) return ;; esac
    # Seatbelt refuses a hidden folder where Linux has none, and git then gives no path for it.
    _hooks=$(path_of --git-path hooks || ask config --type=path core.hooksPath) || return
    case $_settings in *"core.hookspath $_hooks"*)
        [ -d "$_hooks" ] || say "the hooks in $_hooks do not run, since the box cannot see them; --read shows that folder"
        ;;
    esac
    if [ "$_command" = push ] && [ ! -x "$_hooks/pre-push" ] && command -v git-lfs >/dev/null &&
        [ -d "$(path_of --git-common-dir)/lfs/objects" ]; then
        _lacks_lfs_hook=yes
    fi
}

# shellcheck source=launcher/guest/assets/refusals.sh
. "$_files/refusals.sh"
# shellcheck source=launcher/guest/assets/drafts.sh
[ -n "$_is_mediated" ] || . "$_files/drafts.sh"

# Does not return.
run() {
    if [ -z "$_is_mediated" ] && may_write_settings; then
        run_with_drafts "$@"
    else
        [ -z "$_lacks_lfs_hook" ] || set -- -c "core.hooksPath=$_files/lfs-hooks" "$@"
        [ -n "$_advice$_is_unsigned" ] || exec "$_real" "$@"
        "$_real" "$@"
    fi
    _status=$?
    [ $_status -lt 128 ] || printf %s "$_advice" >&2
    [ -z "$_is_unsigned" ] || note_unsigned
    exit $_status
}

case ${0##*/} in git-*) set -- "${0##*/git-}" "$@" ;; esac
if [ "$1" = airlock-exec ]; then
    shift
    exec "$@"
fi
[ -z "$_has_husky" ] || unset HUSKY
_lacks_lfs_hook='' _is_unsigned='' _newline='
'
find_real
read_words "$@"
if is_plain; then run "$@"; fi

read_settings
refuse_what_would_half_succeed
case $_command in
commit | push) check_hooks ;;
lfs) [ "$_first" != install ] || [ -w "$(path_of --git-path hooks)" ] || set -- "$@" --skip-repo ;;
esac
if [ "$_command" != config ] && wants_signing commit.gpgsign; then
    _is_unsigned=yes
    _tips="$(ask rev-parse -q --verify HEAD) $(ask for-each-ref --count=1000 --format='%(objectname)' refs/heads refs/tags)"
    case $_command in checkout | switch | reset | bisect | stash | worktree) _is_unsigned= ;; esac
    set -- -c commit.gpgsign=false "$@"
fi
if [ "$_command" != config ] && { wants_signing tag.gpgsign || wants_signing tag.forcesignannotated; }; then
    if [ "$_command" = tag ] && has_option '-[amF]*' '--message*' --annotate; then
        say "this tag is unsigned, since your key stays outside the box"
    fi
    set -- -c tag.gpgsign=false -c tag.forcesignannotated=false "$@"
fi
run "$@"
