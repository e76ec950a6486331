# shellcheck shell=sh
# sh look.sh HOME...: names what these homes, and the box's own, show of an earlier turn's work.
for home in "$HOME" "$@"; do
    for session in "$home"/.dsh/sessions/*/*/session*; do
        if [ -r "$session" ]; then echo session; fi
    done
    if grep -qs planted "$home/.profile" "$home/.gitconfig"; then echo file; fi
done
echo looked
