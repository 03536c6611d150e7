#!/usr/bin/env bash
# Starts examples/cluster, runs the commands of docs/cluster.md against it, and starts it again.
set -euo pipefail
source .ci/server.sh
source .ci/services.sh
use_services

go build -o "$scratch/bin/frametide" ./cmd/frametide
export PATH=$scratch/bin:$PATH
chmod 755 "$scratch" # PostgreSQL may run as another user.
hundreds=$((200 + RANDOM % 100)) # below the ports that the system picks

# The script stops what it has started, which SIGKILL would not let it.
trap '[[ ! $job_pid ]] || { kill -TERM "$job_pid"; within 30 job_ended; }; clean_up' EXIT

ready_or_ended() { grep -q 'is ready' "$scratch/server.log" || job_ended; }

start_cluster() {
	examples/cluster/start.sh "$scratch/cluster" "${hundreds}00" </dev/null >"$scratch/server.log" 2>&1 &
	job_pid=$! server_pid=$!
	within 120 ready_or_ended
	! job_ended || die "the cluster did not start"
}

# commands HEADING prints the shell blocks of a section, with this run's folder and ports.
commands() {
	sed -n "/^## $1/,/^## /p" docs/cluster.md | awk '/^```/ { inside = /sh$/; next } inside' | grep -v '^examples/cluster/start.sh' |
		sed "s|/tmp/cluster|$scratch/cluster|g; s|127.0.0.1:77|127.0.0.1:$hundreds|g"
}

# expect_edit ADDRESS fails unless the page's edit is there.
expect_edit() {
	frametide run --addr "$1" --world arena --json 'get_cube: [0, 40, 0]' | grep -E '"number": ?9\b' >/dev/null || die "the edit is lost"
}

start_cluster
commands 'On one machine' >"$scratch/page.sh"
(cd "$scratch" && timeout 60 bash -ev page.sh)
server_addr=127.0.0.1:${hundreds}00
expect_edit "$server_addr"
call_server
commands 'Copying a world' >"$scratch/page.sh"
(cd "$scratch" && timeout 60 bash -ev page.sh)
frametide inspect --addr "$server_addr" --world arena2 >/dev/null
stop_server

start_cluster
expect_edit "127.0.0.1:${hundreds}10"
stop_server
