# shellcheck shell=bash
# Sets how the checks build Go, and installs what else they need.

# The Dockerfile builds without cgo and with -trimpath, which also keeps a package's folder out
# of its key in the build cache. So the image, the released trees and the docs' copies all reuse
# one compilation. The lint target runs all of go vet, so go test need not run a part of it.
go_flags='-trimpath -ldflags=-w -vet=off'
GOFLAGS=$(go env GOFLAGS)
[[ $GOFLAGS == *"$go_flags"* ]] || GOFLAGS+=" $go_flags"
export GOFLAGS CGO_ENABLED=0

pinned_tools=(buf=1.66.0 golangci-lint=2.12.2 grpcurl=1.9.3 shellcheck=0.11.0)

die() {
	echo "ci: $*" >&2
	exit 1
}

# compile_go [FLAG...] PACKAGE... puts the packages and their tests in the build cache, and links nothing.
compile_go() {
	GOGC=400 go list -export -test "$@" >/dev/null
}

# install_pinned PREFIX PACKAGE=VERSION... installs the packages from conda-forge
# on first use, and again when the list changes.
install_pinned() {
	local prefix=$1 packages=("${@:2}")
	[[ $(cat "$prefix/pinned" 2>/dev/null) != "${packages[*]}" ]] || return 0
	command -v micromamba >/dev/null || die "install micromamba, which fetches ${packages[*]}"
	rm -rf "$prefix"
	micromamba create --yes --quiet --prefix "$prefix" \
		--override-channels --channel conda-forge "${packages[@]}"
	echo "${packages[*]}" >"$prefix/pinned"
}

# use_pinned_tools puts pinned_tools, installed in .tools/, first on PATH.
use_pinned_tools() {
	local prefix=$PWD/.tools/conda
	install_pinned "$prefix" "${pinned_tools[@]}"
	[[ $PATH == "$prefix/bin:"* ]] || export PATH=$prefix/bin:$PATH
}

# use_debian_tool COMMAND PACKAGE... installs the packages if the command is
# missing. The Debian release fixes their versions: its archive drops a build
# once a fix replaces it, so an exact pin would stop installing.
use_debian_tool() {
	command -v "$1" >/dev/null && return
	if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
		die "$1 is missing; on Debian, install ${*:2}"
	fi
	[[ ${apt_is_updated:-} ]] || apt-get update -qq
	apt_is_updated=1
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${@:2}" >/dev/null
}

# The fonts are those of the inspector's screenshot.
use_chromium() { use_debian_tool chromium chromium fonts-inter fonts-dejavu-core; }
