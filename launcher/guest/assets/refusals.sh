# shellcheck shell=sh disable=SC2154 # git.sh sets the variables
# Git does as much of a command as it can, and after a checkout that left a file stale it even succeeds. So a command
# that would meet something read-only is refused before it starts.

# Runs git with these words, and then those of the read-only paths that lie in this work tree.
ask_of_read_only() (
    set -f
    IFS=$_newline
    _top=$(path_of --show-toplevel) || exit
    set -- -C "$_top" --literal-pathspecs "$@" -- .git
    for _path in $_read_only; do
        case $_path in "$_top"/*) set -- "$@" "$_path" ;; esac
    done
    ask "$@"
)

# The commit that a word names, as checkout understands it.
commit_of() {
    [ -n "$1" ] || return 0
    [ "$1" != - ] || set -- '@{-1}'
    ask rev-parse -q --verify "$1^{commit}" || ask for-each-ref --count=1 --format='%(objectname)' "refs/remotes/*/$1"
}

# Prints the read-only files that the command would change.
# shellcheck disable=SC2086 # the operands are refs, which hold no space or wildcard
list_changes() {
    _upstream='@{upstream}'
    case $_command in
    checkout | switch) [ "$_first" != "$_last" ] || _target=$(commit_of "$_last") ;;
    reset) ! has_option --hard --keep --merge || _target=$(commit_of "$_last") ;;
    rebase) _target=$(commit_of "${_first:-$_upstream}") ;;
    merge) _target=$(commit_of "${_last:-$_upstream}") ;;
    pull)
        # This fetches twice, so only where such a file is tracked, and no option narrows the fetch.
        [ -n "$(ask_of_read_only ls-files)" ] && ! has_option '--de*' '--shallow*' --no-tags --dry-run &&
            ask fetch -q $_operands && _target=$(commit_of FETCH_HEAD)
        ;;
    cherry-pick | revert) [ -z "$_operands" ] || ask_of_read_only show --format= --name-only $_operands ;;
    esac
    [ -n "$_target" ] || return 0
    case $_command in
    checkout | switch | reset | rebase) ask_of_read_only diff --name-only HEAD "$_target" ;;
    *) ask_of_read_only diff --name-only "HEAD...$_target" ;;
    esac
}

# Whether a folder is the work tree of a repository that was there when the box started.
is_protected() {
    case $1 in /*) ;; *) set -- "$_where/$1" ;; esac
    [ ! -d "$1/.git" ] || set -- "$1" /config
    [ -e "$1/.git$2" ] && [ ! -w "$1/.git$2" ]
}

# Prints the first of these folders, one a line, that is.
first_protected() (
    set -f
    IFS=$_newline
    for _folder in $1; do
        if is_protected "$_folder"; then echo "$_folder" && exit; fi
    done
)

refuse_what_would_half_succeed() {
    _target='' _removed=''
    case $_command:$_first in
    refs:migrate) [ -w "$(path_of --git-common-dir)/config" ] || refuse "the format of this repository's refs cannot be changed here" ;;
    submodule:deinit | submodule:absorbgitdirs)
        _removed=${_operands#*"$_newline"}
        [ -n "$_removed" ] && [ "$_last" != . ] || _removed=$(ask ls-files -s | sed -n 's/^160000 [^ ]* 0.//p')
        ;;
    worktree:remove | worktree:move) _removed=$_operands ;;
    rm:*) has_option --cached || _removed=$_operands ;;
    mv:*) _removed=${_operands%"$_last$_newline"} ;;
    esac
    [ -z "$_removed" ] || _removed=$(first_protected "$_removed")
    [ -z "$_removed" ] || refuse "$_removed is a repository that the box cannot move or remove"
    [ -n "$_read_only" ] && ! has_option --abort --continue --skip --quit || return 0
    case $_command in checkout | switch | reset | rebase | merge | pull | cherry-pick | revert) ;; *) return ;; esac
    _changes=$(list_changes)
    [ -z "$_changes" ] || refuse "nothing was changed, since git would have to replace what is read-only here: $_changes"
}
