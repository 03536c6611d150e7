# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# A data folder that the released server wrote, one that today's server wrote, and a cluster of both.
source .ci/services.sh

write_released_data() {
	serve "$released" --data "$scratch/saved"
	released_command worlds create cuts --persistent --terrain flat --seed 42 --frame-rate 120
	released_command run --world cuts 'edit: [{min: [-20, -3, -20], max: [5, 9, 5], cube: 9}]'
	released_command run 'edit: [{min: [-2, -30, -2], max: [2, 30, 2], cube: 0}]'
	released_command import --origin 200,0,0 "$released/examples/assets/lighthouse.vox"
	stop_server
}

list_saved() {
	local files
	files=$(mktemp -d -p "$scratch")
	cp -R "$scratch/saved" "$files/data"
	serve "$1" --data "$files/data"
	list_export "$files/shaft.glb" --world default
	list_export "$files/scene.glb" --world default --origin 200,0,0
	list_export "$files/cuts.glb" --world cuts
	released_command worlds list | awk '{ print "world", $1, $2, $3, $4, $5 }'
	# An edit's revision follows those that were saved.
	released_command run --world cuts --json 'edit: [{min: [0, 0, 0], max: [0, 0, 0], cube: 1}]' | grep -oE '"revision": ?"[0-9]+"'
	stop_server
}

data_breaks() { lost_lines list_saved "$1"; }

# create_today NAME JSON has the running server make a persistent world with more fields of WorldConfig.
create_today() {
	grpcurl -plaintext -max-time 30 -d "{\"world\": \"$1\", \"config\": {\"persistent\": true$2}}" \
		"$server_addr" frametide.v1.WorldService/CreateWorld >/dev/null
}

# The release must read what today's server saves of worlds that use nothing new.
check_plain_data() {
	local files=$scratch/plain want got
	cp -R "$scratch/saved" "$files"
	serve "$today" --data "$files"
	create_today born ''
	released_command run --world cuts 'edit: [{min: [1, 1, 1], max: [9, 20, 9], cube: 4}]' >/dev/null
	released_command run --world born 'edit: [{min: [1, 1, 1], max: [9, 20, 9], cube: 5}]' >/dev/null
	want=$(list_export "$files-cuts.glb" --world cuts && list_export "$files-born.glb" --world born)
	stop_server
	serve "$released" --data "$files"
	got=$(list_export "$files-cuts2.glb" --world cuts && list_export "$files-born2.glb" --world born)
	stop_server
	[[ $got == "$want" ]] || die "the release reads plain worlds as:"$'\n'"$got"$'\n'"and not:"$'\n'"$want"
}

# check_refused NAME JSON [TASK] makes a world that the release must refuse, and change nothing of. It must
# still copy a plain world out of that folder.
check_refused() {
	local files=$scratch/$1 binary before said
	binary=$(binary_of "$released")
	serve "$today" --data "$files"
	create_today "$1" "$2"
	[[ ! ${3:-} ]] || grpcurl -plaintext -max-time 30 -d "{\"world\": \"$1\", \"task\": $3}" "$server_addr" frametide.v1.KernelService/Run >/dev/null
	stop_server
	before=$(cksum <"$files/worlds.db")
	said=$(timeout 30 "$binary" serve --data "$files" --listen 127.0.0.1:0 --http 127.0.0.1:0 2>&1) || true
	[[ $said == *"\"$1\": header: a newer Frametide wrote it"* ]] || die "the release did not refuse the world $1: $said"
	! "$binary" copy --world "$1" "$files" "$files-refused" 2>/dev/null || die "the release copied the world $1"
	"$binary" copy "$files" "$files-default" >/dev/null
	[[ $(cksum <"$files/worlds.db") == "$before" ]] || die "the release changed the folder of the world $1"
}

check_data() {
	write_released_data >/dev/null
	hold data_breaks 'export --world cuts' 'export --world default --origin'
	check_plain_data
	check_refused variables ', "saved": {"variables": ["*"]}'
	check_refused rules ', "players": {"edit": true}'
	check_refused lockstep ', "manual": true, "lockstep": {}'
	check_refused spawns '' '{"spawn": {"saved": true, "task": {"delay": "3600s"}}}'
	use_services
	go test ./cmd/frametide/internal/clustertest -count 1 -run '^TestARollingUpgrade$' -released "$(binary_of "$released")"
}
