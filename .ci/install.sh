#!/usr/bin/env bash
# Installs the tools of every target at once, and meanwhile compiles the Go packages and their
# tests. It only saves time: a target that is run alone installs what it needs.
set -euo pipefail
source .ci/server.sh
source .ci/services.sh
source .ci/languages.sh

from_debian() {
	use_debian_tool gcc gcc libc6-dev
	use_debian_tool ip iproute2
	use_debian_tool nginx nginx-light
	use_debian_tool openssl openssl
	use_debian_tool iptables iptables
	use_debian_tool buildah buildah
	use_debian_tool busybox busybox-static
	use_chromium
	use_mono
	use_npm
	install_node_modules clients/typescript
	install_node_modules clients/typescript/runners
}

from_conda_and_pypi() {
	use_pinned_tools
	use_services
	install_dotnet
	install_venv "$PWD/.tools/python" clients/python/requirements-dev.txt
}

from_debian &
debian=$!
from_conda_and_pypi &
others=$!
failed=
compile_go ./... || failed="compiling"
wait "$debian" || failed="an install from Debian or npm"
wait "$others" || failed="an install from conda-forge or PyPI"
[[ ! $failed ]] || die "$failed failed"
