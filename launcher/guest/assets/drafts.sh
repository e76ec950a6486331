# shellcheck shell=sh disable=SC2154 # git.sh sets the variables
# Where nothing in the box can write a repository's settings, git is given a draft of the git folder: copies of
# the settings, and links to all else. The watchdog then saves the copies if they are harmless; see git_requests.h.

# Whether a new branch would follow a remote's: an operand names one of those, and no branch of ours.
may_track() {
    has_option -t '--track*' && return
    for _name in $_operands; do
        ask show-ref -q --verify "refs/heads/$_name" && continue
        [ -z "$(ask for-each-ref --count=1 "refs/remotes/${_name#*remotes/}" "refs/remotes/*/$_name")" ] || return 0
    done
    return 1
}

may_write_settings() {
    case $_command in
    config) ! has_option '--get*' --list -l --global && { [ "$_first" != "$_last" ] || [ "$_options" != ' ' ]; } ;;
    branch | remote) [ -n "$_operands" ] || has_option '--*upstream*' --edit-description ;;
    checkout | switch) may_track ;;
    worktree) [ "$_first" = add ] && may_track ;;
    fetch | pull) has_option --set-upstream '--filter=*' ;;
    lfs) [ "$_first" = install ] || [ "$_first" = track ] ;;
    init) [ "${_last:-.}" = . ] && [ -e "$_where/.git" ] ;;
    push | sparse-checkout | submodule) ;;
    *) false ;;
    esac || return
    _common=$(path_of --git-common-dir) && _own=$(path_of --git-dir) && [ -w "$_common" ] && [ ! -w "$_common/config" ]
}

# Prints the path of a new draft of a git folder. A link must be there for each thing that git may come to make.
make_draft() (
    _new=$(mktemp -d "$1/airlock-draft-XXXXXX") && cd "$_new" || exit
    mkdir -p ../info ../logs
    for _name in config config.worktree HEAD; do
        [ ! -f "../$_name" ] || { cat "../$_name" >"$_name" && cat "$_name" >"$_name.before"; } || exit
    done
    ln -s ../BISECT_LOG ../BISECT_START ../branches ../hooks ../index ../info ../lfs ../logs ../modules ../objects \
        ../packed-refs ../rebase-apply ../rebase-merge ../refs ../reftable ../remotes ../rr-cache ../shallow \
        ../worktrees . && echo "$_new"
)

has_changed() {
    [ -f "$1" ] && ! cmp -s "$1" "$1.before"
}

# Has a draft's settings saved, and removes it.
hand_in() {
    _refusal='' _tries=0
    if has_changed "$1/config" || has_changed "$1/config.worktree"; then
        mv "$1" "$1.request"
        while [ ! -d "$1.answered" ] && [ $((_tries += 1)) -le 1500 ]; do sleep 0.02; done
        [ -d "$1.answered" ] || _refusal='the settings were not saved, since nobody answered'
        [ ! -f "$1.answered/refusal" ] || _refusal=$(cat "$1.answered/refusal")
    fi
    rm -rf "$1" "$1.request" "$1.answered"
    [ -z "$_refusal" ] || ! say "$_refusal"
}

# A hook may run git in another repository, so it must not learn of the draft.
make_hooks() {
    AIRLOCK_HOOKS=$(path_of --git-path hooks)
    [ -z "$_lacks_lfs_hook" ] || AIRLOCK_HOOKS=$_files/lfs-hooks
    export AIRLOCK_HOOKS
    mkdir "$_draft/own-hooks"
    for _hook in pre-push post-checkout post-merge reference-transaction; do
        [ -x "$AIRLOCK_HOOKS/$_hook" ] || continue
        # shellcheck disable=SC2016 # the hook expands them
        printf '#!/bin/sh\nunset GIT_COMMON_DIR GIT_CONFIG_PARAMETERS\nexec "$AIRLOCK_HOOKS/%s" "$@"\n' "$_hook" \
            >"$_draft/own-hooks/$_hook"
        chmod +x "$_draft/own-hooks/$_hook"
    done
}

# change_settings FILE WORD...: `git config` on a file that is read-only.
change_settings() {
    _aside=$(make_draft "${1%/config}") && shift && "$_real" config -f "$_aside/config" "$@" && hand_in "$_aside"
}

# `submodule update` writes core.worktree again wherever it finds it, so that line is taken out meanwhile. Prints
# each file and the value that it had.
unset_work_trees() {
    find "$_own/modules" \( -name objects -o -name refs -o -name logs \) -prune -o -name config -type f -print 2>/dev/null |
        while IFS= read -r _file; do
            [ ! -w "$_file" ] && _value=$("$_real" config -f "$_file" core.worktree) &&
                change_settings "$_file" --unset core.worktree && printf '%s\n%s\n' "$_file" "$_value"
        done
}

restore_work_trees() {
    while IFS= read -r _file && IFS= read -r _value; do change_settings "$_file" core.worktree "$_value"; done
}

# A new worktree names its git folder by way of the draft.
mend_worktrees() {
    _detour=/${_draft##*/}/
    for _file in "$_common"/worktrees/*/gitdir; do
        _pointer=$(cat "$_file" 2>/dev/null) || continue
        case $_pointer in /*) ;; *) _pointer=${_file%/*}/$_pointer ;; esac
        _line=$(cat "$_pointer" 2>/dev/null)
        case $_line in *"$_detour"*) printf '%s/%s\n' "${_line%"$_detour"*}" "${_line##*"$_detour"}" >"$_pointer" ;; esac
    done
}

# These write config.worktree, which lies beside HEAD, and so need a draft of that folder too.
draft_own_folder() {
    [ "$_command" = sparse-checkout ] || has_option --worktree || return 0
    if [ "$_own" != "$_common" ]; then
        [ ! -w "$_own/commondir" ] || return 0
        _own_draft=$(make_draft "$_own") || return
    fi
    GIT_WORK_TREE=$(path_of --show-toplevel) GIT_DIR=${_own_draft:-$_draft}
    export GIT_WORK_TREE GIT_DIR
}

run_with_drafts() (
    _draft=$(make_draft "$_common") || exit
    _own_draft='' _work_trees=''
    trap : HUP INT TERM
    case $_command in
    checkout | switch | worktree | push | pull)
        make_hooks
        set -- -c "core.hooksPath=$_draft/own-hooks" "$@"
        ;;
    submodule) [ "$_first" != update ] || _work_trees=$(unset_work_trees) ;;
    esac
    [ "$_command" != worktree ] || mkdir -p "$_common/worktrees"

    # A relative include starts at the file that names it.
    ask config --local --get-regexp '^include(if\..*)?\.path$' >"$_draft/includes"
    [ "$_command" = config ] || while IFS=' ' read -r _key _path; do
        case $_path in /* | '~'*) ;; *) set -- -c "$_key=$_common/$_path" "$@" ;; esac
    done <"$_draft/includes"

    draft_own_folder && GIT_COMMON_DIR=$_draft "$_real" "$@"
    _status=$?
    unset GIT_WORK_TREE GIT_DIR

    # A branch that is renamed takes HEAD along.
    if has_changed "$_draft/HEAD" && cmp -s "$_draft/HEAD.before" "$_common/HEAD"; then cat "$_draft/HEAD" >"$_common/HEAD"; fi
    [ "$_command" != worktree ] || mend_worktrees
    hand_in "$_draft" || _status=1
    [ -z "$_own_draft" ] || hand_in "$_own_draft" || _status=1
    printf '%s\n' "$_work_trees" | restore_work_trees
    exit $_status
)
