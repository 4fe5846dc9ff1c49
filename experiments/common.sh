# What the launch scripts share. They source this file.

dry_run=false

fail() {
    echo "Error: $1" >&2
    exit 2
}

# Prints the comment at the top of the script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
    exit 0
}

# Joins words into one line from which any POSIX shell gets the same words back.
quote() {
    local word line=() escaped="'\\''"
    for word in "$@"; do
        [[ $word =~ ^[A-Za-z0-9_./:=@,+-]+$ ]] || word="'${word//\'/$escaped}'"
        line+=("$word")
    done
    printf '%s' "${line[*]}"
}

launch() {
    if $dry_run; then
        printf '%s\n' "$(quote "$@")"
    else
        exec "$@"
    fi
}
