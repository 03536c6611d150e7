# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# The contract, by buf's strictest rules: the wire, JSON names and generated code.

proto_breaks() {
	local status=0
	buf breaking "$1/proto" --against "$released/proto" --config '{"version": "v2", "breaking": {"use": ["FILE"]}}' ||
		status=$?
	((status == 0 || status == 100)) || die "buf failed" # 100 means that it printed breaks.
}

check_proto() {
	hold proto_breaks '"client_name"' 'json_name'
}
