#!/usr/bin/env bash
# Builds the Dockerfile and calls the server in the image. It needs root, but no
# container engine or image registry: buildah runs each step in a chroot, on a
# stand-in for the Go image.
set -euo pipefail
source .ci/server.sh

((EUID == 0)) || die "building the image in a chroot needs root"
export BUILDAH_ISOLATION=chroot
buildah=(buildah --root "$scratch/storage" --runroot "$scratch/run" --storage-driver vfs)
busybox=$(command -v busybox)
authorities=/etc/ssl/certs/ca-certificates.crt

# The stand-in is only a shell and Debian's certificate authorities. The local Go and
# its caches are mounted into it, which saves copying them for every layer.
make_go_image() {
	local base
	base=$("${buildah[@]}" from scratch)
	"${buildah[@]}" copy --quiet "$base" "$busybox" /bin/busybox
	"${buildah[@]}" copy --quiet "$base" "$authorities" "$authorities"
	"${buildah[@]}" run "$base" /bin/busybox sh -c '/bin/busybox --install -s /bin && /bin/mkdir -p /tmp'
	"${buildah[@]}" config --env PATH=/usr/local/go/bin:/bin --env GOPROXY=off \
		--env GOMODCACHE=/go/pkg/mod --env GOCACHE=/go/cache "$base"
	"${buildah[@]}" commit --quiet --rm "$base" localhost/go >/dev/null
}

build_image() {
	go mod download
	# The OCI format has no health check.
	"${buildah[@]}" build --format docker --pull-never --build-arg GO_IMAGE=localhost/go --tag localhost/frametide \
		--volume "$(go env GOROOT):/usr/local/go:ro" \
		--volume "$(go env GOMODCACHE):/go/pkg/mod:ro" \
		--volume "$(go env GOCACHE):/go/cache" .
}

make_go_image
build_image

# `buildah run` applies the image's user, environment and volumes, but not its command.
read -ra serve <<<"$("${buildah[@]}" inspect --type image \
	--format '{{with .OCIv1.Config}}{{range .Entrypoint}}{{.}} {{end}}{{range .Cmd}}{{.}} {{end}}{{end}}' \
	localhost/frametide)"
read -r health_form health_command <<<"$("${buildah[@]}" inspect --type image \
	--format '{{with .Docker.Config.Healthcheck}}{{range .Test}}{{.}} {{end}}{{end}}' localhost/frametide)"
read -ra health <<<"$health_command"
container=$("${buildah[@]}" from --pull-never localhost/frametide)
"${buildah[@]}" copy --quiet "$container" "$busybox" /busybox
inside=("${buildah[@]}" run "$container" --)

echo "-- the user is not root, and can write to the data folder"
uid=$("${inside[@]}" /busybox id -u)
((uid != 0)) || die "the image runs as root"
# shellcheck disable=SC2016 # The container's shell expands it.
"${inside[@]}" /busybox sh -c ': >"${FRAMETIDE_DATA:?}/probe"'

echo "-- the user can read certificate authorities, where Go looks for them"
"${inside[@]}" /busybox grep -q 'BEGIN CERTIFICATE' "$authorities" || die "the image has no certificate authorities"

echo "-- the server asks for --insecure before it listens beyond loopback"
if refusal=$("${inside[@]}" /busybox timeout 10 "${serve[@]}" 2>&1) || [[ $refusal != *--insecure* ]]; then
	die "the image's command did not refuse to start: $refusal"
fi

echo "-- the server answers"
# shellcheck disable=SC2016 # The container's shell expands it.
start_server "${inside[@]}" /busybox sh -c 'echo "server_pid=$$" >&2; exec "$@"' sh "${serve[@]}"
call_server

echo "-- the health check passes, and fails while the server is frozen"
[[ $health_form == CMD ]] || die "the image has no health check that runs without a shell"
check_health() { "${inside[@]}" /busybox env FRAMETIDE_LISTEN=":${server_addr##*:}" "${health[@]}"; }
check_health
kill -STOP "$server_pid"
if verdict=$(check_health 2>&1) || [[ $verdict != *"did not answer"* ]]; then
	die "the check of a frozen server gave: $verdict"
fi
kill -CONT "$server_pid"
stop_server
