#!/usr/bin/env bash
# Runs or compiles the code blocks of README.md and docs/, and follows the links of every
# Markdown file; or of the pages named. docs/exceptions.txt, here, lists what it leaves out.
set -euo pipefail
source .ci/tools.sh

use_debian_tool curl curl
use_debian_tool ip iproute2
use_debian_tool jq jq
use_debian_tool node nodejs
use_debian_tool openssl openssl

# Pages run with no network, so fetch the modules that a reader's `go mod tidy` would.
go list -e -test -deps all >/dev/null

# A page's benchmark must run, but nothing reads its figures.
GOFLAGS+=' -benchtime=1x'

bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
go build -o "$bin" ./cmd/frametide ./internal/docscheck
PATH=$bin:$PATH docscheck "$@"
