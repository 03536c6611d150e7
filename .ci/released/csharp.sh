# shellcheck shell=bash disable=SC2154 # released.sh sets the variables.
# The C# client: the public and protected members of both its builds, and its released tests.

# The analysers are the csharp target's job, and would double the time.
dotnet_flags=(--configuration Release --verbosity quiet -nodeReuse:false -p:RunAnalyzers=false)

# csharp_breaks has the SDK's ApiCompat compare the tree's package with the released one.
csharp_breaks() {
	local baseline=("$released"/nupkg/*.nupkg)
	output_if_failed dotnet pack "$1/clients/csharp/Frametide" --artifacts-path "$(mktemp -d -p "$scratch")" "${dotnet_flags[@]}" \
		-p:EnablePackageValidation=true -p:PackageValidationBaselinePath="${baseline[0]}" \
		-p:ApiCompatEnableRuleCannotChangeParameterName=true
}

csharp_client_breaks() {
	local binary
	binary=$(binary_of "$1")
	tests_for "$1" ConformanceTests AdminTests AssetTests TaskTests ViewTests
	FRAMETIDE_BIN=$binary output_if_failed dotnet "$released/clients/csharp/Tests/bin/Release/net8.0/Frametide.Tests.dll" "${tests[@]}"
}

check_csharp() {
	use_dotnet
	dotnet pack "$released/clients/csharp/Frametide" --output "$released/nupkg" "${dotnet_flags[@]}"
	dotnet build "$released/clients/csharp/Tests" --framework net8.0 "${dotnet_flags[@]}" -consoleLoggerParameters:NoSummary
	hold csharp_breaks 'FrameTask.WaitForFixedUpdate()' 'DisconnectOwnerAsync(string, long' "'erase' to 'wipe'"
	hold csharp_client_breaks 'FAIL ConformanceTests.Cases('
}
