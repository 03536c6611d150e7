#!/usr/bin/env bash
# Tries the package with test runners and bundlers, none of them configured. Run it in a project
# that has installed the package, with FRAMETIDE_BIN set.
set -euo pipefail
runners=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PATH=$runners/node_modules/.bin:$runners/../node_modules/.bin:$PATH

# project NAME makes a folder that has the runners, and finds the package in its parent.
project() {
	mkdir "$1"
	echo '{}' >"$1/package.json"
	ln -s "$runners/node_modules" "$1"
}

compile() { esbuild --loader=ts --target=node20 --log-level=warning "$@" <"$runners/suite.ts"; }

project jest
for environment in node jsdom; do
	compile --format=cjs --banner="/** @jest-environment $environment */" >"jest/$environment.test.js"
done
(cd jest && jest)

project vitest
for environment in node jsdom happy-dom; do
	compile --banner="/** @vitest-environment $environment */ import { afterEach, expect, test, vi } from 'vitest';" \
		>"vitest/$environment.test.js"
done
(cd vitest && vitest run)

# A bundler must find a form of the package with nothing of Node's in it.
project page
cd page
echo 'import * as frametide from "frametide"; globalThis.frametide = frametide;' >main.js
echo '<script type="module" src="main.js"></script>' >index.html
{
	esbuild --bundle main.js --outfile=bundle.js --log-level=warning
	vite build --logLevel warn
} 2>&1 | tee warnings
[[ ! -s warnings ]]
