# Starts an agent at the far end of an ssh connection, and leaves no file behind.
# The caller sets system, digest, size, path and port. It sends nothing more
# until it is asked, so no shell can read too far ahead.
say() { printf '\nfabscope-ssh: %s\n' "$*"; }
become() { exec "$1" serve --attached --listen "$port"; }
matches() { [ -x "$1" ] && [ "$(sha256sum < "$1")" = "$digest  -" ]; } 2>/dev/null

installed=$(command -v fabscope)
matches "$installed" && become "$installed"
# A path that is ours at home may be another user's here.
[ -O "$path" ] && matches "$path" && become "$path"

found=$(uname -sm)
if [ "$found" != "$system" ]; then
	[ -x "$installed" ] && become "$installed"
	say system "$found"
	exit 1
fi

# The file loses its name before the binary arrives, so it lasts only as long as the process.
file=
trap 'rm -f "$file"; exit 1' HUP INT TERM PIPE
for folder in "$XDG_RUNTIME_DIR" /dev/shm "$TMPDIR" /tmp /var/tmp "$HOME"; do
	[ -d "$folder" ] || continue
	free=$(df -Pk "$folder" 2>/dev/null | { read -r _; read -r _ _ _ free _; echo "$free"; })
	[ "$free" -le $((size / 1024)) ] 2>/dev/null && continue
	file=$(mktemp "$folder/.fabscope.XXXXXX" 2>/dev/null) || continue
	if { echo '#!/bin/sh' > "$file" && chmod 700 "$file" && "$file"; } 2>/dev/null; then
		exec 3> "$file" 4< "$file"
		rm -f "$file"
		say send
		head -c "$size" >&3
		exec 3>&-
		[ "$(wc -c <&4)" -eq "$size" ] && become /proc/self/fd/4
		exit 1
	fi
	rm -f "$file"
done
[ -x "$installed" ] && become "$installed"
say nowhere
exit 1
