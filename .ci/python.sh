#!/usr/bin/env bash
# Checks all Python, and the Python client as users install it: the tests run on the
# wheel with the newest dependencies, and the examples on an install from a git URL
# with the oldest. It leaves the co-op player at .tools/coop/python, and the
# lockstep bot at .tools/lockstep/python.
set -euo pipefail
source .ci/server.sh
source .ci/languages.sh
source .ci/snapshot.sh

repository=$PWD client=$PWD/clients/python tools=$PWD/.tools/python
export FRAMETIDE_BIN=$scratch/frametide CUTPROXY_BIN=$scratch/cutproxy
export PYTEST_ADDOPTS="-q -p no:cacheprovider"

install_venv "$tools" "$client/requirements-dev.txt"
use_debian_tool openssl openssl
go build -o "$FRAMETIDE_BIN" ./cmd/frametide
go build -o "$CUTPROXY_BIN" ./internal/cutproxy/cutproxy

# write_launcher EXAMPLE PROGRAM leaves at .tools/EXAMPLE/python a script that runs the example's program.
write_launcher() {
	mkdir -p ".tools/$1"
	printf '#!/usr/bin/env bash\nPYTHONPATH=%q exec %q %q "$@"\n' \
		"$client/src" "$tools/bin/python" "$repository/examples/$1/python/$2" >".tools/$1/python"
	chmod +x ".tools/$1/python"
}
write_launcher coop player.py
write_launcher lockstep bot.py

echo "-- ruff and mypy"
"$tools/bin/ruff" check --no-cache
"$tools/bin/ruff" format --no-cache --diff
(cd "$client" && "$tools/bin/mypy" --strict --cache-dir "$tools/mypy")

echo "-- an install from a git URL"
snapshot "$scratch/frametide.git"
user=$scratch/user
python3 -m venv --without-pip "$user"
"$tools/bin/pip" --python "$user/bin/python" install --no-compile --requirement "$client/requirements-oldest.txt" \
	"git+file://$scratch/frametide.git#subdirectory=clients/python"
"$user/bin/python" "$client/generate.py" --check
cp -R examples/python "$scratch/examples"
start_server "$FRAMETIDE_BIN" serve --data ""
for example in level referee walk; do
	(cd "$scratch/examples" && timeout --foreground 60 "$user/bin/python" "$example.py" "$server_addr")
done
stop_server

echo "-- a wheel, built and installed from the folder"
"$tools/bin/pip" install --no-deps --no-build-isolation --target "$scratch/wheel" ./clients/python
export PYTHONPATH=$scratch/wheel
(cd "$scratch/examples" && "$tools/bin/pytest" test_bomb.py test_islands.py test_miners.py test_referee.py)
(cd "$client" && "$tools/bin/pytest" --numprocesses 2)
timeout --foreground 120 "$tools/bin/python" "$client/benchmark.py" --quick >/dev/null
