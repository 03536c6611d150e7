#!/usr/bin/env bash
# Checks the TypeScript client, and then installs it from a git URL, for its example and for test runners.
# It leaves the co-op test's player at .tools/coop/typescript, and the lockstep test's bot at .tools/lockstep/typescript.
set -euo pipefail
source .ci/server.sh
source .ci/languages.sh
source .ci/snapshot.sh

use_pinned_tools
use_npm
use_chromium
use_debian_tool openssl openssl

root=$PWD
client=$root/clients/typescript
export PATH=$client/node_modules/.bin:$PATH CI=1 FRAMETIDE_BIN=$scratch/frametide CUTPROXY_BIN=$scratch/cutproxy

go build -o "$FRAMETIDE_BIN" ./cmd/frametide
go build -o "$CUTPROXY_BIN" ./internal/cutproxy/cutproxy
snapshot "$scratch/frametide.git"
cd "$client"
install_node_modules "$client"
install_node_modules "$client/runners"

echo "-- generated code"
buf generate --output "$scratch/generated"
diff -ru src/gen "$scratch/generated/src/gen" ||
	die "generated code is stale; in clients/typescript, run: npm run generate"

echo "-- types and lint"
npm run --silent check &
checking=$!
npm run --silent lint
wait "$checking"

echo "-- tests, and an install from a git URL"
cp -R "$root/examples/typescript" "$scratch/app"
(cd "$scratch/app" && nice npm install --prefer-offline "git+file://$scratch/frametide.git") &
installing=$!
npm test --silent
wait "$installing"

echo "-- the example, from the installed package"
cd "$scratch/app"
tsc --strict --target es2022 --module nodenext --types node --typeRoots "$client/node_modules/@types" tour.ts
start_server "$FRAMETIDE_BIN" serve --data ""
timeout --foreground 60 node tour.js "$server_addr" | tee output
stop_server
grep -q '^task 1 won the race' output || die "the wrong task won"
grep -q '^the view shows material 3' output || die "the view missed the edit"

echo "-- test runners and bundlers"
bash "$client/runners/run.sh"

echo "-- the co-op player"
player=$root/.tools/typescript/player
rm -rf "$player"
mkdir -p "$player" "$root/.tools/coop"
# Without a package.json of its own, Node would take "frametide" for the package at the repository's root.
cp -R node_modules package.json "$player"
esbuild "$root/examples/coop/typescript/player.ts" --target=node20 --log-level=warning --outfile="$player/player.mjs"
printf '#!/usr/bin/env bash\nexec node %q "$@"\n' "$player/player.mjs" >"$root/.tools/coop/typescript"
chmod +x "$root/.tools/coop/typescript"

echo "-- the lockstep bot"
# One file starts faster than a tree of modules. The bundle's CommonJS parts need a require.
bot=$root/.tools/typescript/bot.mjs
mkdir -p "$root/.tools/lockstep"
esbuild --bundle --loader=ts --platform=node --format=esm --target=node20 --log-level=warning --outfile="$bot" \
	--banner:js='import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' \
	<"$root/examples/lockstep/typescript/bot.ts"
printf '#!/usr/bin/env bash\nexec node %q "$@"\n' "$bot" >"$root/.tools/lockstep/typescript"
chmod +x "$root/.tools/lockstep/typescript"
