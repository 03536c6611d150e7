# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# The TypeScript client: its public names, and its released tests.

# list_typescript reads the declarations that the tree's package would ship.
list_typescript() {
	local client=$1/clients/typescript package
	package=$(mktemp -d -p "$scratch")
	cp "$client/package.json" "$package"
	ln -s "$client/node_modules" "$package"
	(cd "$client" && node_modules/.bin/tsc -p tsconfig.build.json --noCheck --emitDeclarationOnly --outDir "$package/dist" >&2)
	(cd "$today/clients/typescript" && node --import tsx scripts/list-exports.ts "$package")
}

typescript_breaks() { lost_lines list_typescript "$1"; }

typescript_client_breaks() {
	local binary
	binary=$(binary_of "$1")
	tests_for "$1" test/{conformance,chunks,content,tasks,kit}.test.ts
	(cd "$released/clients/typescript" &&
		FRAMETIDE_BIN=$binary output_if_failed node --import tsx --test --test-concurrency=3 --test-reporter=tap "${tests[@]}")
}

check_typescript() {
	use_npm
	local tree
	for tree in "$today" "$released" "$broken"; do
		install_node_modules "$tree/clients/typescript"
	done
	hold typescript_breaks 'waitForFixedUpdate is a value' 'waitForEndOfFrame() takes 0 arguments' \
		'waitForSecondsRealtime(0) can be number' 'TlsOptions.serverName' 'SessionOptions.clientName is optional' \
		'frametide/testing ServerOptions is a type'
	hold typescript_client_breaks 'not ok 1 - conformance over gRPC' 'not ok 2 - conformance over WebSocket'
}
