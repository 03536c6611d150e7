# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# The Python client: its public names, its pytest plugin, and its released tests.

python_tools=$today/.tools/python/bin
griffe=$today/.tools/released/griffe/bin

python_breaks() {
	"$griffe/python" "$today/.ci/released/python_breaks.py" {"$released","$1"}/clients/python/src
}

# use_pytest_with TREE sets pytest to a command that runs it with the tree's client.
use_pytest_with() {
	pytest=(env "PYTHONPATH=$1/clients/python/src" "$python_tools/pytest" -p frametide.testing.plugin -p no:cacheprovider)
}

list_plugin() {
	use_pytest_with "$1"
	mkdir -p "$scratch/empty"
	(cd "$scratch/empty" && "${pytest[@]}" --help && "${pytest[@]}" --fixtures) |
		grep -oE '^ *(--)?frametide[-_a-z]+' | sed 's/^ */pytest has /'
	sed -n '/^\[project.entry-points.pytest11\]/,/^$/p' "$1/clients/python/pyproject.toml"
}

plugin_breaks() { lost_lines list_plugin "$1"; }

python_client_breaks() {
	local binary
	binary=$(binary_of "$1")
	use_pytest_with "$released"
	tests_for "$1" tests/test_{conformance,conformance_api,admin,deliveries,tasks,views}.py
	(cd "$released/clients/python" && FRAMETIDE_BIN=$binary output_if_failed "${pytest[@]}" --quiet --tb=short "${tests[@]}")
}

check_python() {
	install_venv "${python_tools%/bin}" clients/python/requirements-dev.txt
	install_venv "${griffe%/bin}" .ci/released/requirements.txt
	"$python_tools/mypy" --strict --python-executable "$griffe/python" --cache-dir "$griffe/../mypy" \
		--no-error-summary .ci/released/python_breaks.py
	hold python_breaks 'wait_for_fixed_update: Public object was removed' 'at_frame(frame): Parameter was removed' \
		'delete_world(world): Parameter kind was changed' 'list_worlds: Public object was removed'
	hold plugin_breaks frametide_async_world --frametide-addr
	hold python_client_breaks 'FAILED tests/test_conformance.py::test_case'
}
