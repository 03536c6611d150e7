# shellcheck shell=bash
# Installs the tools of the clients' languages. Source server.sh first.

dotnet_sdk=dotnet-sdk=8.0.408
dotnet_prefix=$PWD/.tools/csharp/sdk

# install_venv FOLDER REQUIREMENTS makes a Python environment on first use, and again
# when the requirements change.
install_venv() {
	export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
	python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' ||
		die "Python 3.11 or later is needed, with its venv module"
	! cmp -s "$2" "$1/pinned" || return 0
	python3 -m venv --clear "$1"
	"$1/bin/pip" install --no-compile --requirement "$2"
	cp "$2" "$1/pinned"
}

use_npm() {
	use_debian_tool npm npm
	export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error
}

# Only this package has Mono's netstandard.dll.
use_mono() { use_debian_tool mcs mono-devel; }

install_dotnet() { install_pinned "$dotnet_prefix" "$dotnet_sdk"; }

# use_dotnet puts the SDK first on PATH, and extends server.sh's exit trap.
use_dotnet() {
	install_dotnet
	export DOTNET_ROOT=$dotnet_prefix/lib/dotnet DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_LTTNG=0
	export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_TieredPGO=0
	PATH=$DOTNET_ROOT:$PATH
	# The builds share a compiler, which would otherwise linger.
	trap 'dotnet build-server shutdown --vbcscompiler >/dev/null || true; clean_up' EXIT
}

# install_node_modules FOLDER installs a package's dependencies on first use, and again
# when its lock file changes.
install_node_modules() {
	! cmp -s "$1/package-lock.json" "$1/node_modules/.pinned" || return 0
	npm ci --prefix "$1" --ignore-scripts --prefer-offline
	cp "$1/package-lock.json" "$1/node_modules/.pinned"
}
