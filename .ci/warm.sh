#!/usr/bin/env bash
# Fills the caches of the targets that mostly compile. It decides nothing: they repeat
# its commands, and report what fails.
source .ci/tools.sh
use_pinned_tools

CGO_ENABLED=1 compile_go -race ./...
bash .ci/released.sh go flags
go vet ./...
golangci-lint run
(cd .ci/released/apidiff && golangci-lint run)
