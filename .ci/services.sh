# shellcheck shell=bash
# Installs what a cluster needs.
source .ci/tools.sh

pinned_services=(etcd=3.4.16 postgresql=18.6)

# use_services puts etcd, initdb, postgres and pgbench first on PATH, and none of their libraries' programs.
use_services() {
	local prefix=$PWD/.tools/services
	# In place of root, PostgreSQL runs as nobody, who must be able to reach it.
	if ((EUID == 0)) && ! setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups test -x "$PWD"; then
		prefix=/var/cache/frametide-services
	fi
	install_pinned "$prefix" "${pinned_services[@]}"
	mkdir -p "$prefix/path"
	ln -sf "$prefix"/bin/{etcd,initdb,postgres,pgbench} "$prefix/path"
	[[ :$PATH: == *":$prefix/path:"* ]] || export PATH=$prefix/path:$PATH
}
