#!/usr/bin/env bash
# Compares the work tree with the last release, as docs/compatibility.md describes.
# It runs every part, or those named, as in `bash .ci/released.sh proto go`.
# A part is a script in .ci/released/ that defines check_PART.
set -euo pipefail
shopt -s inherit_errexit
source .ci/server.sh
source .ci/languages.sh
source .ci/released/compare.sh

release=41c1bbd7f13f48e31fdb1b71d9f6e88cc37710f3
parts=(proto go flags server data typescript python csharp)

(($# > 0)) || set -- "${parts[@]}"
for part; do
	[[ " ${parts[*]} " == *" $part "* ]] || die "no part '$part'; choose from: ${parts[*]}"
done
# The released trees are no git checkouts.
export GOFLAGS="$GOFLAGS -buildvcs=false"
use_pinned_tools
use_release "$release"
for part; do
	began=$SECONDS
	# shellcheck source=/dev/null # Each part is checked by itself.
	source ".ci/released/$part.sh"
	"check_$part"
	echo "-- $part passed in $((SECONDS - began)) s"
done
