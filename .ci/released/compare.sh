# shellcheck shell=bash disable=SC2154,SC2034 # server.sh sets scratch, and the parts read tests.
# What the parts of released.sh share. Each compares two trees with the release: the work tree, which
# must pass, and a copy of the release that break.sh has broken, which must not.

today=$PWD
released=
broken=

# use_release COMMIT sets released and broken. Both trees are kept in .tools/, since
# the compilers' caches know a file by its path.
use_release() {
	git cat-file -e "$1^{commit}" 2>/dev/null ||
		die "the released commit $1 is not in this clone; if it is shallow, run: git fetch --unshallow"
	mkdir -p .tools/released
	local trees
	trees=$(realpath .tools/released)
	released=$trees/$1
	broken=$released-broken-$(git hash-object .ci/released/break.sh | cut -c1-8)
	extract "$1" "$released" true
	extract "$1" "$broken" bash "$today/.ci/released/break.sh"
}

# extract COMMIT FOLDER COMMAND... makes the folder, unless it exists, from the commit's
# files as the command leaves them. An interrupted run leaves no half-made FOLDER.
extract() {
	[[ ! -d $2 ]] || return 0
	local partial
	partial=$(mktemp -d "$2.partial-XXXXXX")
	git archive "$1" | tar -x -C "$partial"
	(cd "$partial" && "${@:3}")
	mv --no-target-directory "$partial" "$2"
}

# hold COMPARISON TEXT... runs `COMPARISON TREE`, which prints a line for each promise of
# the release that the tree breaks. The work tree must break none. The lines for the
# broken tree must have every text, which shows that the comparison can fail.
hold() {
	local breaks text
	"$1" "$today" >"$scratch/breaks"
	breaks=$(<"$scratch/breaks")
	[[ ! $breaks ]] || die "the work tree breaks the release:"$'\n'"$breaks"
	"$1" "$broken" >"$scratch/breaks"
	breaks=$(<"$scratch/breaks")
	for text in "${@:2}"; do
		[[ $breaks == *"$text"* ]] || die "$1 did not report '$text' in the broken tree, only:"$'\n'"$breaks"
	done
	[[ ${breaks,,} != *harmless* ]] || die "$1 reported a harmless change:"$'\n'"$breaks"
}

# lost_lines LISTER TREE compares what `LISTER TREE` prints, one promise a line, with
# what it prints for the release. New lines are additions, and pass.
lost_lines() {
	local promised=$scratch/$1.released kept=$scratch/$1.kept
	[[ -f $promised ]] || "$1" "$released" >"$promised"
	[[ -s $promised ]] || die "$1 printed nothing for the release"
	"$1" "$2" >"$kept"
	LC_ALL=C comm -23 <(LC_ALL=C sort -u "$promised") <(LC_ALL=C sort -u "$kept") | sed 's/^/gone or changed: /'
}

# binary_of TREE prints the path of the tree's frametide, which it builds once.
binary_of() {
	local binary=$scratch/bin$1/frametide
	[[ -x $binary ]] || go build -C "$1" -o "$binary" ./cmd/frametide
	echo "$binary"
}

# serve TREE [FLAG...] starts the tree's server, which by default saves nothing.
serve() {
	local binary
	binary=$(binary_of "$1")
	start_server "$binary" serve --data "" "${@:2}"
}

# output_if_failed COMMAND... makes a comparison of a command that runs tests.
output_if_failed() {
	timeout --foreground 300 "$@" >"$scratch/output" 2>&1 || echo "failed with status $?: $*" | cat - "$scratch/output"
}

# tests_for TREE TEST... sets tests to the arguments after TREE. For the
# broken tree it takes only the first, which is enough to show a failure.
tests_for() {
	tests=("${@:2}")
	[[ $1 != "$broken" ]] || tests=("$2")
}

# released_command ARGUMENT... runs the released command line against the running server.
released_command() {
	local binary
	binary=$(binary_of "$released")
	timeout --foreground 120 "$binary" "$@" --addr "$server_addr"
}

# list_export FILE FLAG... exports a region from the running server, and prints its checksum.
list_export() {
	released_command export --radius 2 "${@:2}" "$1" >/dev/null
	echo "export ${*:2} has the checksum $(cksum <"$1")"
}
