#!/usr/bin/env bash
# Checks the three.js example, and plays it in Chromium with software WebGL.
set -euo pipefail
source .ci/server.sh

use_debian_tool npm npm
use_chromium

export CI=1 FRAMETIDE_BIN=$scratch/frametide
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error

go build -o "$FRAMETIDE_BIN" ./cmd/frametide
cd examples/web
npm run --silent prestart # This builds the client too.
npm run --silent check &
checking=$!
npm run --silent lint
wait "$checking"
npm test --silent
