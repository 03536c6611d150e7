# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# The exported names of every Go package that another module can import.

go_breaks() {
	go run -C "$today/.ci/released/apidiff" . "$released" "$1"
}

check_go() {
	go test -C .ci/released/apidiff .
	hold go_breaks 'WaitForFixedUpdate: removed' 'Gauger.Added: added' 'WorldLocation: old is comparable'
}
