# shellcheck shell=bash
# Starts, calls and stops one real server. Sourcing it makes the folder $scratch,
# and an exit trap that removes it and kills a server that is still running.
source .ci/tools.sh

scratch=$(mktemp -d)
job_pid=    # the background command
server_pid= # the server: the same process, unless the command wraps it
server_addr=

clean_up() {
	if [[ $job_pid ]]; then
		kill -KILL "$server_pid" "$job_pid" 2>/dev/null || true
		wait "$job_pid" 2>/dev/null || true
		echo "-- the server's log" >&2
		cat "$scratch/server.log" >&2
	fi
	rm -rf "$scratch"
}
trap clean_up EXIT

# within SECONDS COMMAND... repeats the command until it succeeds.
within() {
	local deadline=$((SECONDS + $1))
	until "${@:2}"; do
		((SECONDS < deadline)) || return 1
		sleep 0.1
	done
}

job_ended() { ! kill -0 "$job_pid" 2>/dev/null; }

serving_or_ended() {
	server_addr=$(sed -n 's/.*msg=serving grpc=\([^ ]*\) .*/\1/p' "$scratch/server.log")
	[[ $server_addr ]] || job_ended
}

# start_server COMMAND... runs a `frametide serve` command on free loopback ports,
# and sets server_addr. A command that wraps the server logs "server_pid=N".
start_server() {
	: >"$scratch/server.log"
	"$@" --listen 127.0.0.1:0 --http 127.0.0.1:0 </dev/null 2>>"$scratch/server.log" &
	job_pid=$! server_pid=$!
	within 30 serving_or_ended || true
	server_pid=$(sed -n 's/^server_pid=//p' "$scratch/server.log")
	server_pid=${server_pid:-$job_pid}
	[[ $server_addr ]] || die "the server did not start"
}

# stop_server fails unless SIGTERM ends the server cleanly.
stop_server() {
	kill -TERM "$server_pid"
	within 30 job_ended || die "the server outlived SIGTERM by 30 s"
	wait "$job_pid" || die "the server exited with status $?"
	job_pid=
}

# call_server runs a task tree that uses the clock, the frame loop and the chunk
# workers, and checks its events.
call_server() {
	local events=$scratch/events.json chunks
	grpcurl -plaintext -max-time 30 -d '{"tasks":[{"id":1,"whenAll":{"tasks":[
		{"delay":"0.2s"},
		{"whenAny":{"tasks":[{"delay":"60s"},{"nextFrame":{}}]}},
		{"id":2,"loadChunks":{"radius":2}}]}}]}' \
		"$server_addr" frametide.v1.KernelService/Session >"$events"
	chunks=$(grep -c '"palette"' "$events" || true)
	((chunks == 125)) || die "got $chunks chunks, want 125"
	# Only a when_all that succeeded has results.
	grep -q '"results"' "$events" || die "the task did not succeed: $(tail -n 30 "$events")"
}

# http_address prints the running server's HTTP address.
http_address() { sed -n 's/.*msg=serving .*http=\([^ ]*\).*/\1/p' "$scratch/server.log"; }
