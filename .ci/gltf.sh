#!/usr/bin/env bash
# Exports from a real server, and checks the files with Khronos's glTF validator.
set -euo pipefail
source .ci/server.sh

use_debian_tool npm npm
cp -R .ci/gltf "$scratch/validator"
npm ci --prefix "$scratch/validator" --ignore-scripts --no-audit --no-fund --loglevel error
validate() { node "$scratch/validator/validate.mjs" "$@"; }

go build -o "$scratch/frametide" ./cmd/frametide
start_server "$scratch/frametide" serve --data "$scratch/data"
frametide() { timeout --foreground 180 "$scratch/frametide" "$@" --addr "$server_addr"; }

frametide import --origin 0,200,0 examples/assets/lighthouse.vox
frametide export --origin 0,200,0 --radius 3 "$scratch/scene.glb"
# Hills have slopes and caves, which the edge of the region cuts through.
frametide export --radius 6 "$scratch/hills.glb"
frametide export --center 1000000000,-100,-1000000000 --radius 0 "$scratch/far.glb"
# Transparent lakes, and in the sky more materials than one mesh may have.
grpcurl -plaintext -d '{"world":"lakes","config":{"materials":[{"id":7,"name":"water","color":1183433888,"transparent":true}]}}' \
	"$server_addr" frametide.v1.WorldService/CreateWorld >/dev/null
fills=$(for i in {0..299}; do printf '{"min":{"x":%d,"y":80,"z":%d},"cube":%d},' $((i % 20)) $((i / 20)) $((i + 1)); done)
grpcurl -plaintext -d '{"world":"lakes","task":{"edit":{"fills":['"${fills%,}"']}}}' "$server_addr" frametide.v1.KernelService/Run >/dev/null
frametide export --world lakes --radius 6 "$scratch/lakes.glb"
grep -qa '"alphaMode":"BLEND"' "$scratch/lakes.glb" || die "the water is not blended"
stop_server
validate "$scratch"/{scene,hills,far,lakes}.glb

# The check must be able to fail: this makes the last index too large.
{
	head -c -4 "$scratch/far.glb"
	printf 'oops'
} >"$scratch/broken.glb"
if validate "$scratch/broken.glb" >/dev/null; then
	die "the validator passed a broken file"
fi
