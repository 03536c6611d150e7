"""Reads the files that clients/conformance/README.md defines, and writes events as they do."""

import json
from collections import defaultdict
from dataclasses import dataclass, field

from google.protobuf import json_format

from frametide._wire import decode_value, encode_value
from frametide.v1 import event_pb2, task_pb2, world_pb2
from support import REPOSITORY


@dataclass
class Case:
    name: str
    world: world_pb2.WorldConfig = field(default_factory=lambda: world_pb2.WorldConfig(manual=True))
    commands: list = field(default_factory=list)  # of an owner and a TaskSpec, or None to leave
    expected: dict = field(default_factory=lambda: defaultdict(list))
    ignored: set = field(default_factory=set)

    def __str__(self):
        return self.name

    def describe(self, events):
        return [
            f"{self.when(event.frame, event.timing)} {describe_event(event)}"
            for event in events
            if event.WhichOneof("kind") not in self.ignored
        ]

    def when(self, frame, timing):
        timing = task_pb2.Timing.Name(timing).removeprefix("TIMING_") if timing else "-"
        return f"{'*' if 'frames' in self.ignored else frame} {timing}"


def read(suffix):
    cases = []
    for path in sorted((REPOSITORY / "clients/conformance").glob(f"*{suffix}")):
        for line in path.read_text("utf-8").splitlines():
            first, _, rest = line.strip().partition(" ")
            if first == "==":
                cases.append(Case(rest))
            elif first == "world":
                json_format.Parse(rest, cases[-1].world)
            elif first == "ignore":
                cases[-1].ignored.add(rest)
            elif first not in ("", "#"):
                owner, line = ("", line.strip()) if suffix == ".cases" else (first, rest)
                add_line(cases[-1], owner, line)
    assert cases
    return cases


def add_line(case, owner, line):
    match line.partition(" "):
        case "<", _, event:
            case.expected[owner].append(event)
        case ">", _, spec:
            case.commands.append((owner, json_format.Parse(spec, task_pb2.TaskSpec())))
        case "step", _, frames:
            case.commands.append((owner, task_pb2.TaskSpec(forget=True, step=task_pb2.Step(frames=int(frames)))))
        case "leave", _, _:
            case.commands.append((owner, None))
        case _:
            raise ValueError(f"unknown line {line!r}")


def describe_event(event):
    kind = event.WhichOneof("kind")
    content = getattr(event, kind)
    match kind:
        case "completion":
            text = describe_completion(content)
        case "progress":
            text = f"progress {content.done}/{content.total}"
        case "changes":
            variables = (f"{json.dumps(v.name)}: {describe_value(v.value)}" for v in content.variables)
            text = f"changes {{{', '.join(variables)}}}"
        case "call" if content.cancelled:
            text = f"call {content.call} cancelled"
        case "call":
            text = f"call {content.call} {describe_message(content)}"
        case "signals":
            text = "signals " + "; ".join(f"{json.dumps(s.topic)} {describe_message(s)}" for s in content.signals)
        case "chunk":
            text = describe_chunk(content)
    return f"#{content.id} {text}"


def words(*parts):
    return " ".join(part for part in parts if part)


def describe_value(value):
    return f"json({value.json})" if value.HasField("json") else json.dumps(decode_value(value))


def describe_message(m):
    """Describes the sender and value of a call or a signal."""
    return words(
        f"from {m.sender.owner_id}",
        m.sender.admin and "admin",
        m.value.WhichOneof("kind") and f"value={describe_value(m.value)}",
    )


def describe_completion(c):
    return words(
        event_pb2.Outcome.Name(c.outcome).removeprefix("OUTCOME_").lower(),
        c.reason and event_pb2.Reason.Name(c.reason).removeprefix("REASON_"),
        c.HasField("index") and f"index={c.index}",
        c.value.WhichOneof("kind") and f"value={describe_value(c.value)}",
        c.results and f"results=[{', '.join(map(describe_completion, c.results))}]",
        c.revision and f"revision={c.revision}",
        c.HasField("report") and f"live={c.report.live_tasks}",
    )


def describe_result(r):
    return words(
        "cancelled" if r.cancelled else "failed" if r.reason else "succeeded",
        r.reason,
        r.index is not None and f"index={r.index}",
        r.value is not None and f"value={describe_value(encode_value(r.value))}",
        r.results and f"results=[{', '.join(map(describe_result, r.results))}]",
        r.revision and f"revision={r.revision}",
        r.report and f"live={r.report.live_tasks}",
    )


def describe_chunk(c):
    return words(
        f"chunk {c.position.x},{c.position.y},{c.position.z}",
        c.merged and "merged",
        c.generation and f"generation={c.generation}",
        c.revision and f"revision={c.revision}",
        c.HasField("cubes") and f"palette={list(c.cubes.palette)}",
        c.HasField("mesh") and f"faces={len(c.mesh) // 8}",
        c.dropped and "dropped",
        c.continued and "continued",
        c.more and "more",
    )
