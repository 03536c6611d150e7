#!/usr/bin/env bash
# Breaks one promise of each kind in the current folder, a copy of the release. It also
# makes additions, each named "harmless", which no comparison may report.
set -euo pipefail

# edit FILE SCRIPT runs sed on the file, and fails if that changes nothing.
edit() {
	local before
	before=$(<"$1")
	sed -i -E "$2" "$1"
	[[ $(<"$1") != "$before" ]] || {
		echo "break.sh: '$2' changes nothing in $1" >&2
		exit 1
	}
}

contract=proto/frametide/v1/kernel.proto
edit $contract 's/string client_name = 3;/string client_name = 13; string harmless = 14;/'
edit $contract 's/uint32 window_bytes = 4;/uint32 window_bytes = 4 [json_name = "window"];/'

edit clients/go/unity.go 's/^func WaitForFixedUpdate\(/func Harmless(/'
edit kernel/driver.go 's/^type Gauger interface \{/&\n\tAdded()/'
edit kernel/chunks/internal/store/copy.go 's/^type Location struct \{/&\n\tlist []int/'

edit cmd/frametide/main.go 's/Use: +"version"/Use: "harmless"/'
edit cmd/frametide/serve.go 's/StringSliceVar(.*"allow-origin")/StringArrayVar\1/; s/"log-level"/"harmless"/'
edit server/internal/limits/limits.go 's/count\("max-worlds"/count("max-harmless"/'

edit server/http.go 's|"GET /healthz"|"GET /harmless"|'
edit server/internal/host/metrics.go 's/gauge\("worlds"/gauge("harmless"/'
edit server/internal/host/metrics.go 's/"outcome", "reason"/"harmless", "reason"/'
edit kernel/task.go 's/kindDelayFrames, number: frames/& + 1/'
edit kernel/chunks/internal/store/record.go 's/uint32\(pos.X\)\^sign/uint32(pos.X+64)^sign/'

typescript=clients/typescript/src
edit $typescript/tasks/waits.ts 's/function waitForFixedUpdate\(/function harmless(/'
edit $typescript/tasks/waits.ts 's/function waitForEndOfFrame\(/&needed: number/'
edit $typescript/tasks/waits.ts 's/function atTime\(time: Duration/&, harmless?: number/'
edit $typescript/tasks/waits.ts 's/function waitForSecondsRealtime\(seconds: number/function waitForSecondsRealtime(seconds: string/'
edit $typescript/session/options.ts 's/readonly serverName\?/readonly harmless?/; s/readonly clientName\?/readonly clientName/'
edit $typescript/testing/index.ts 's/type ServerOptions, //'

python=clients/python/src/frametide
edit $python/__init__.py 's/\bwait_for_fixed_update\b/wait_for_end_of_frame/'
edit $python/_waits.py 's/def at_frame\(frame: int/def at_frame(number: int/'
edit $python/_waits.py 's/def at_time\(seconds: Seconds/&, harmless: int = 0/'
edit $python/_admin.py 's/def delete_world\(self, /&*, /; s/(def delete_world.*str), \*,/\1,/; s/def list_worlds\(/def harmless(/'
edit $python/testing/plugin.py 's/def frametide_async_world\(/def harmless_world(/; s/"--frametide-addr"/"--harmless"/'

csharp=clients/csharp/package/Runtime
edit $csharp/Tasks/FrameTask.Waits.cs 's/ WaitForFixedUpdate\(\)/ Harmless()/'
edit $csharp/Admin.cs 's/(DisconnectOwnerAsync\(string world,) long/\1 int/'
edit $csharp/Admin.cs 's/\berase\b/wipe/g'
