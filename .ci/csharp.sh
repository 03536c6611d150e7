#!/usr/bin/env bash
# Checks the C# client. The build is the lint: nullable types, analysers and warnings
# as errors. The tests run on .NET and on Mono, and the example on the NuGet package.
# It leaves the co-op player at .tools/coop/csharp, and the bot at .tools/lockstep/csharp.
set -euo pipefail
source .ci/server.sh
source .ci/languages.sh

repository=$PWD client=$PWD/clients/csharp
export FRAMETIDE_BIN=$scratch/frametide CUTPROXY_BIN=$scratch/cutproxy NUGET_PACKAGES=$scratch/nuget

use_pinned_tools
use_dotnet
use_mono
go build -o "$FRAMETIDE_BIN" ./cmd/frametide
go build -o "$CUTPROXY_BIN" ./internal/cutproxy/cutproxy

echo "-- generated code and .meta files"
cp -R "$client/package" "$scratch/package"
"$client/generate.sh" "$scratch/package"
diff -ru "$client/package" "$scratch/package" || die "the package is stale; run: clients/csharp/generate.sh"
# IL2CPP strips what only reflection reaches.
if grep -rnE --include '*.cs' 'System\.Reflection|Activator\.|typeof\(|GetType\(|\bdynamic\b|where .*new\(\)' "$client/package/Runtime"; then
	die "the library must use no reflection"
fi

echo "-- the build"
quietly=(--configuration Release --verbosity quiet -nodeReuse:false)
dotnet build "$client" "${quietly[@]}"
for example in coop:Player lockstep:Bot; do
	folder=${example%:*}
	mkdir -p ".tools/$folder"
	printf '#!/usr/bin/env bash\nDOTNET_LTTNG=0 exec %q %q "$@"\n' \
		"$DOTNET_ROOT/dotnet" "$repository/examples/$folder/csharp/bin/Release/net8.0/${example#*:}.dll" >".tools/$folder/csharp"
	chmod +x ".tools/$folder/csharp"
done

echo "-- the tests, on .NET and on Mono"
dotnet "$client/Tests/bin/Release/net8.0/Frametide.Tests.dll" >"$scratch/dotnet.log" 2>&1 &
on_dotnet=$! failed=
mono "$client/Tests/bin/Release/netstandard2.1/Frametide.Tests.dll" 2>&1 | sed 's/^/Mono: /' || failed=Mono
wait "$on_dotnet" || failed=.NET
sed 's/^/.NET: /' "$scratch/dotnet.log"
[[ ! $failed ]] || die "tests failed on $failed"
dotnet "$client/Benchmarks/bin/Release/net8.0/Frametide.Benchmarks.dll" --quick >/dev/null

echo "-- the package, in a project outside the checkout"
dotnet pack "$client/Frametide" --no-build --output "$scratch/packages" "${quietly[@]}"
start_server "$FRAMETIDE_BIN" serve --data ""
websocket=ws://$(http_address)
(
	cd "$scratch"
	# With no other source, a dependency of the package would fail the install.
	echo '<configuration><packageSources><clear /></packageSources></configuration>' >nuget.config
	dotnet new console --output Game --no-restore --no-update-check >/dev/null
	dotnet add Game package Frametide --version 0.1.0 --source "$scratch/packages" >"$scratch/add.log" ||
		die "the package did not install: $(cat "$scratch/add.log")"
	cd Game
	cp "$repository/examples/csharp/Program.cs" .
	dotnet build --output out "${quietly[@]}"
	for address in "$server_addr" "$websocket"; do
		timeout --foreground 60 dotnet out/Game.dll "$address"
	done
)
stop_server
