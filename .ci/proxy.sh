#!/usr/bin/env bash
# Runs sessions behind real nginx, with the manual's configuration, and through real packet loss.
set -euo pipefail
source .ci/tools.sh
use_debian_tool nginx nginx-light
use_debian_tool ip iproute2
use_debian_tool iptables iptables

go test ./server/internal/networktest -count 1 -parallel 8 -network
