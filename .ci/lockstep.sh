#!/usr/bin/env bash
# Plays the four clients' bots in a lockstep world, for 20 seconds or else
# LOCKSTEP_RUNS times. The script of each language leaves its bot in .tools/lockstep.
set -euo pipefail

for language in python typescript csharp; do
	[[ -x .tools/lockstep/$language ]] || bash ".ci/$language.sh"
done
length=(-runs 200 -for 20s)
[[ -z ${LOCKSTEP_RUNS:-} ]] || length=(-runs "$LOCKSTEP_RUNS")
go test ./examples/lockstep -v -count=1 -timeout=2h -bots "$PWD/.tools/lockstep" "${length[@]}" |
	grep --line-buffered -v -e '^=== NAME' -e '--- PASS'
