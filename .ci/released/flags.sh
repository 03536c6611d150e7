# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# The commands and flags of frametide. Each limit is a flag of `serve`.

list_flags() {
	printf '{"Replace": {"%s": "%s"}}' "$1/cmd/frametide/list_flags.go" "$today/.ci/released/list_flags.go" >"$scratch/flags.json"
	go run -C "$1" -overlay "$scratch/flags.json" ./cmd/frametide
}

flag_breaks() { lost_lines list_flags "$1"; }

check_flags() {
	hold flag_breaks 'frametide version' 'frametide serve --allow-origin takes stringSlice' \
		'frametide serve --log-level' 'frametide serve --max-worlds'
}
