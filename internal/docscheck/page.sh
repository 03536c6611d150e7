# shellcheck shell=bash disable=SC1090
# The start of the script that runs a page. Step N's command is in N.sh, its output goes
# to N.out, and N.ok says that it went as it should. The page shares this shell, hence the prefix.
set -o pipefail -m
docs_steps=$(dirname "$0")
docs_servers=()
docs_default_server=

docs_die() {
	echo "$*"
	exit 1
}

docs_source() { source "$docs_steps/$1.sh" </dev/null >"$docs_steps/$1.out" 2>&1; }

docs_run() {
	docs_source "$1" || docs_die "it exited with $?"
	: >"$docs_steps/$1.ok"
}

docs_fail() {
	! docs_source "$1" || docs_die "it should have failed"
	: >"$docs_steps/$1.ok"
}

# Job control gives each server a process group, so the signal gets past `go run`.
docs_stop() {
	local server
	for server; do
		kill -TERM -- "-$server" 2>/dev/null || continue
		wait "$server" 2>/dev/null
		while kill -0 -- "-$server" 2>/dev/null; do sleep 0.02; done
	done
}

# A server takes the place of the page's earlier ones, unless it has an address of its own.
docs_make_room() {
	docs_stop "$docs_default_server"
	grep -qi listen "$docs_steps/$1.sh" || docs_stop "${docs_servers[@]}"
}

docs_await() {
	until grep -qs 'msg=serving' "$docs_steps/$1.out"; do
		kill -0 "$!" 2>/dev/null || docs_die "the server did not start"
		sleep 0.02
	done
	: >"$docs_steps/$1.ok"
}

# docs_serve is for a command that ends in &.
docs_serve() {
	docs_make_room "$1"
	docs_source "$1"
	docs_servers+=("$!")
	# A page that hides its server's log has to wait for that server itself.
	if grep -q '2>/dev/null' "$docs_steps/$1.sh"; then
		: >"$docs_steps/$1.ok"
	else
		docs_await "$1"
	fi
}

# docs_serve_aside is for one that a reader would leave running in another terminal.
docs_serve_aside() {
	docs_make_room "$1"
	docs_source "$1" &
	docs_servers+=("$!")
	disown
	docs_await "$1"
}

ip link set lo up || exit

# The page gets an empty home, and Go's caches. The modules that are there already stand in for the proxy.
GOCACHE=$(go env GOCACHE) GOMODCACHE=$(go env GOMODCACHE)
export GOCACHE GOMODCACHE GOPROXY=file://$GOMODCACHE/cache/download GOSUMDB=off
export HOME=$docs_steps/../home GOPATH=$docs_steps/../home/go GOBIN=
mkdir "$HOME"
# An install that has no exception fails at once, and leaves this machine's packages alone.
export npm_config_offline=true PIP_NO_INDEX=1 PIP_REQUIRE_VIRTUALENV=1

frametide serve --data "$HOME/default-data" --assets examples/assets 2>"$docs_steps/default.out" &
docs_default_server=$!
disown
docs_await default
