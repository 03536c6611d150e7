#!/usr/bin/env bash
# Lints and type-checks the inspector's page, and tests it in Chromium against real servers.
# With INSPECTOR_BROWSER=firefox, the tests run in Firefox.
# Given a file, as in `.ci/inspector.sh docs/images/inspector.png`, it takes a screenshot instead.
set -euo pipefail
source .ci/server.sh
source .ci/services.sh

use_debian_tool npm npm
use_debian_tool nginx nginx-light
use_debian_tool openssl openssl
use_services
use_chromium
[[ ${INSPECTOR_BROWSER:-} != firefox ]] || use_debian_tool firefox-esr firefox-esr
screenshot=${1:+$(realpath "$1")}

export FRAMETIDE_BINARY=$scratch/frametide FRAMETIDE_EXAMPLES=$PWD/examples
go build -o "$FRAMETIDE_BINARY" ./cmd/frametide
# The tools stay out of the page's folder, which is embedded in the binary.
cp -R .ci/inspector "$scratch/checks"
cp -R server/internal/inspector/page "$scratch/checks/page"
# These scripts have no linter of their own.
mkdir "$scratch/checks/others"
cp .ci/gltf/*.mjs server/internal/benchmarks/colyseus/*.js "$scratch/checks/others"
cd "$scratch/checks"
npm ci --ignore-scripts --no-audit --no-fund --loglevel error

if [[ $screenshot ]]; then
	node screenshot.js "$screenshot"
else
	npx eslint --max-warnings 0 .
	npx tsc --allowJs --checkJs --strict --noUncheckedIndexedAccess --noEmit --target es2023 --module es2022 \
		--moduleResolution bundler --lib es2023,dom,dom.iterable --skipLibCheck page/*.js
	timeout 300 node --test --test-reporter spec all.js
fi
