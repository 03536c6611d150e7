#!/usr/bin/env bash
# Uses the Go module as another project would: it fetches it with git, installs the
# server from it, and builds the examples of a client and of an embedded server against
# it, outside the checkout.
set -euo pipefail
source .ci/server.sh
source .ci/snapshot.sh

module=$(go list -m)
snapshot "$scratch/frametide.git"
commit=$(git --git-dir "$scratch/frametide.git" rev-parse HEAD)
mkdir "$scratch/game"
cp examples/client/main.go "$scratch/game"
mkdir "$scratch/game/pathfinder"
cp examples/pathfinder/main.go "$scratch/game/pathfinder"
cd "$scratch/game"

# The module's URL leads to the snapshot, and git may open nothing but files.
export GOPRIVATE=$module GOWORK=off GIT_ALLOW_PROTOCOL=file
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$scratch/frametide.git.insteadOf" GIT_CONFIG_VALUE_0=https://$module

go mod init example.com/game
go get "$module@$commit"
go build -mod=mod -o "$scratch/bin/" . ./pathfinder "$module/cmd/frametide"

start_server "$scratch/bin/frametide" serve --data ""
timeout --foreground 60 "$scratch/bin/game" -addr "$server_addr" | tee output
stop_server
grep -q '^loaded 125 chunks' output || die "the example did not load its level"

# A wall stands between the two ends, so the only short way is through its gap at z = 1.
start_server "$scratch/bin/pathfinder"
timeout --foreground 60 "$scratch/bin/frametide" run --addr "$server_addr" --json <<'TASK' | tee output
sequence:
  - edit:
      fills:
        - {min: {x: 0, y: 500, z: 0}, max: {x: 2, y: 500, z: 1}, cube: 1}
        - {min: {x: 1, y: 501, z: 0}, max: {x: 1, y: 503, z: 0}, cube: 1}
  - call: {method: path, value: {json: '{"from": [0, 501, 0], "to": [2, 501, 0]}'}}
TASK
stop_server
grep -qF '[[0,501,0],[0,501,1],[1,501,1],[2,501,1],[2,501,0]]' output || die "the embedded server did not find the path"
