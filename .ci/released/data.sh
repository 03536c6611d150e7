# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# A data folder that the released server wrote.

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

check_data() {
	write_released_data >/dev/null
	hold data_breaks 'export --world cuts' 'export --world default --origin'
}
