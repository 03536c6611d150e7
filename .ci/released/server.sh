# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# What a running server shows and does, as the released programs see it.

routes=(
	'GET /' 'GET /healthz' 'GET /metrics' 'GET /v1/session' 'GET /debug/pprof/' 'GET /debug/pprof/heap'
	'GET /debug/pprof/profile?seconds=1' 'GET /debug/pprof/trace?seconds=0.01'
)

list_routes() {
	local route
	for route in "${routes[@]}"; do
		curl --silent --show-error --noproxy '*' --max-time 30 --output /dev/null --request "${route% *}" \
			--write-out "$route answers %{http_code} %{content_type}\n" "http://$1${route#* }" | cut -d';' -f1
	done
}

# list_metrics prints each metric's type and label names. The Go runtime's are not ours to promise.
list_metrics() {
	curl --silent --show-error --noproxy '*' --max-time 30 --fail "http://$1/metrics" | awk '
		/^(# [A-Z]+ )?(go|process)_/ { next }
		/^# TYPE/ { print "metric", $3, "is a", $4 }
		/^[a-z_0-9]+\{/ {
			gsub(/="[^"]*"|\} .*/, "")
			count = split($0, words, /[{,]/)
			for (i = 2; i <= count; i++) print "metric", words[1], "has the label", words[i]
		}'
}

list_server() {
	serve "$1"
	local http
	http=$(http_address)
	call_server # A labelled metric may be absent until it has counted something.
	list_routes "$http"
	list_metrics "$http"
	grpcurl -plaintext -max-time 30 "$server_addr" list | sed 's/^/service /'
	grpcurl -plaintext -max-time 30 -d '{"hello": {}}' "$server_addr" frametide.v1.KernelService/Session |
		sed -n '/"limits": {/,/}/s/^ *"\(.*\)": ".*/Welcome has the limit \1/p'
	stop_server
}

server_breaks() { lost_lines list_server "$1"; }

# go_client_breaks runs the release's Go tests that use TCP. They start a server in their
# own process, so an overlay has them dial the tree's instead.
go_client_breaks() {
	serve "$1"
	local file copy replacements=
	for file in clients/conformance/conformance_test.go clients/go/main_test.go; do
		copy=$scratch/$(basename "$file")
		sed "s/listener.Addr().String()/\"$server_addr\"/" "$released/$file" >"$copy"
		! cmp -s "$released/$file" "$copy" || die "found no address to replace in $file"
		replacements+="${replacements:+,}\"$released/$file\": \"$copy\""
	done
	echo "{\"Replace\": {$replacements}}" >"$scratch/overlay.json"
	tests_for "$1" ./clients/conformance ./clients/go ./examples/integration
	FRAMETIDE_TEST_ADDR=$server_addr output_if_failed go test -C "$released" -overlay "$scratch/overlay.json" \
		-count 1 -vet off -run "$(go_tests)" "${tests[@]}"
	stop_server
}

# go_tests prints a pattern for the tests that take the server's address. The others need it in process.
go_tests() {
	echo "^(Example.*|TestCases|TestScenarios$(sed -n 's/^func \(Test\w*\).*/|\1/p' "$released"/examples/integration/*_test.go | tr -d '\n'))$"
}

# list_commands prints what the released command line says to a tree's server.
list_commands() {
	local files
	files=$(mktemp -d -p "$scratch")
	serve "$1" --data "$files/data"
	released_command worlds create arena --manual --terrain flat
	released_command run --world arena 'set: {variable: gold, value: 5}'
	released_command step --world arena 1m30s
	released_command inspect arena | sed -n 1,2p
	released_command worlds delete arena
	released_command run --manual '[delay_frames: 3, {name: fuse, delay: 40s}, repeat: {every: 15s, count: 2}]'
	released_command run --manual 'delay: -1s' >/dev/null 2>&1 || echo "a failed task exits with $?"
	released_command import --origin 0,200,0 "$released/examples/assets/lighthouse.vox" >/dev/null
	list_export "$files/scene.glb" --origin 0,200,0
	released_command backup "$files/backup" >/dev/null
	released_command worlds list | awk '{ print $1, $2, $3, $4, $5 }'
	stop_server
}

command_breaks() { lost_lines list_commands "$1"; }

check_server() {
	use_debian_tool curl curl
	hold server_breaks 'GET /healthz' 'frametide_worlds is a gauge' 'has the label outcome' 'limit max-worlds'
	hold go_client_breaks 'FAIL: TestCases/waits.cases'
	hold command_breaks 'frame 3 '
}
