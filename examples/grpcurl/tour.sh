#!/usr/bin/env bash
# A tour of the API with nothing but grpcurl. It fails if an answer is wrong.
set -euo pipefail

addr=${1:?usage: tour.sh HOST:PORT}

# call METHOD JSON keeps the answer, without white space, in $answer.
call() {
	answer=$(grpcurl -plaintext -max-time 30 -d "$2" "$addr" "frametide.v1.$1" | tr -d ' \n')
}

# expect COUNT TEXT checks how often the answer holds TEXT.
expect() {
	local count
	count=$({ grep -oF -- "$2" <<<"$answer" || true; } | wc -l)
	if ((count != $1)); then
		echo "expected $1 of $2, but found $((count)) in: ${answer:0:2000}" >&2
		exit 1
	fi
	echo "  $1 x $2"
}

echo "Run one task: a race that the next frame wins."
call KernelService/Run '{"task":{"whenAny":{"tasks":[{"delay":"60s"},{"nextFrame":{}}]}}}'
expect 1 '"outcome":"OUTCOME_SUCCEEDED","index":1'

echo "A session: wait for a delay, a race and 125 chunks."
call KernelService/Session '{"tasks":[{"id":1,"whenAll":{"tasks":[{"delay":"0.2s"},
	{"whenAny":{"tasks":[{"delay":"60s"},{"nextFrame":{}}]}},{"id":2,"loadChunks":{"radius":2}}]}}]}'
expect 125 '"chunk":{"id":"2"'
expect 1 '"completion":{"id":"1","outcome":"OUTCOME_SUCCEEDED"'

echo "A manual world: step through an hour at once."
call KernelService/Session '{"hello":{"create":{"manual":true}},
	"tasks":[{"id":1,"delay":"3600s"},{"forget":true,"step":{"until":1}}]}'
expect 1 '"frame":"216000","timing":"TIMING_UPDATE"'

echo "A malformed task fails alone."
call KernelService/Session '{"tasks":[{"id":1,"delay":"-1s"},{"id":2,"nextFrame":{}}]}'
expect 1 '"id":"1","outcome":"OUTCOME_FAILED","reason":"REASON_INVALID"'
expect 1 '"id":"2","outcome":"OUTCOME_SUCCEEDED"'

echo "Signals: a listener hears each, in order, even two that are equal."
call KernelService/Session '{"tasks":[{"whenAny":{"tasks":[{"id":1,"listen":{"topic":"chat/"}},{"sequence":{"tasks":[
	{"emit":{"topic":"chat/team","value":{"text":"hi"}}},{"emit":{"topic":"chat/team","value":{"text":"hi"}}},{"delayFrames":2}]}}]}}]}'
expect 2 '"topic":"chat/team","value":{"text":"hi"}'

echo "Serve a method: with -d @, grpcurl sends each request as it reads it."
coproc referee { grpcurl -plaintext -max-time 30 -d @ "$addr" frametide.v1.KernelService/Session; }
echo '{"tasks":[{"id":1,"serve":{"method":"greet"}},{"hold":{"variable":"greeter","value":{"flag":true}}}]}' >&"${referee[1]}"
exec {caller}< <(grpcurl -plaintext -max-time 30 -d '{"task":{"sequence":{"tasks":[
	{"waitUntil":{"variable":"greeter"}},{"call":{"method":"greet"}}]}}}' "$addr" frametide.v1.KernelService/Run)
until [[ ${line:-} =~ \"call\":\ \"([0-9]+)\" ]]; do
	read -r line <&"${referee[0]}"
done
echo '{"tasks":[{"reply":{"call":'"${BASH_REMATCH[1]}"',"value":{"text":"welcome"}}}],"leave":true}' >&"${referee[1]}"
answer=$(tr -d ' \n' <&"$caller")
expect 1 '"value":{"text":"welcome"}'

echo "List the worlds."
call WorldService/ListWorlds '{}'
expect 1 '"world":"default"'
