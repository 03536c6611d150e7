"""Plays the cases again as a user would write them, and checks how each root ends."""

import pytest

import cases
import frametide as ft
from frametide._task import leaf
from frametide._wire import decode_value
from frametide.testing import World

# These need a malformed task, JSON in another spelling, an id that is not the client's to choose, or a half-close.
INEXPRESSIBLE = {
    "a bad task fails alone",
    "a malformed tree does nothing at all",
    "a task can be awaited twice, and after it ended",
    "an action that ends its own tree is reported before the root",
    "what is left when a lone test world is closed is cancelled",
    "ids are private",
    "a load must stay within the world and the limits, and have an id below a root",
    "a move needs a running view of its own owner",
    "a json value comes back as it was written",
    "json is compared byte for byte, and never equals text",
    "json that is malformed, or no object or array, fails alone",
    "malformed calls, serves and replies fail alone",
    "malformed emits and listens fail alone",
}


def seconds(duration):
    return duration.ToNanoseconds() / 1e9


def xyz(p):
    return p.x, p.y, p.z


def condition(c):
    test = ft.var(c.variable)
    match c.WhichOneof("test"):
        case "equal_to":
            test = test.equals(decode_value(c.equal_to))
        case "at_least" | "at_most" as bound:
            test = getattr(test, bound)(getattr(c, bound))
    return ~test if c.negate else test


def fill(f):
    expect = f.expect if f.HasField("expect") else None
    if f.HasField("max"):
        return ft.fill_box(xyz(f.min), xyz(f.max), f.cube, expect=expect)
    return ft.fill_cube(xyz(f.min), f.cube, expect=expect)


def build_kind(kind, c, handles):
    match kind:
        case "delay" | "at_time":
            return getattr(ft, kind)(seconds(c))
        case "delay_frames" | "at_frame" | "fail" | "get":
            return getattr(ft, kind)(c)
        case "next_turn" | "next_frame" | "promise" | "inspect":
            return getattr(ft, kind)()
        case "when_all" | "when_any" | "sequence" | "fallback" | "transaction":
            group = ft.when_all_settled if getattr(c, "settle", False) else getattr(ft, kind)
            return group(*(build(task, handles) for task in c.tasks))
        case "repeat":
            period = [seconds(c.every)] if c.HasField("every") else []
            task = [build(c.task, handles)] if c.HasField("task") else []
            loop = ft.every if period and task else ft.repeat if task else ft.ticker
            missed = {"missed": ft.Missed(c.missed)} if c.missed else {}
            return loop(*period, *task, rounds=c.count or None, **missed)
        case "if_else":
            branches = {name: build(getattr(c, name), handles) for name in ("then", "otherwise") if c.HasField(name)}
            return ft.if_else(condition(c.condition), **branches)
        case "call":
            return ft.call(c.method, decode_value(c.value))
        case "emit":
            return ft.emit(c.topic, decode_value(c.value))
        case "listen":
            return (ft.next_signal if c.once else ft.listen)(c.topic)
        case "serve" | "reply":
            return leaf(kind, c)  # The cases choose each reply and its moment, which the API leaves to a handler.
        case "ref":
            return ft.ref(handles[c])
        case "wait_until" | "check":
            return getattr(ft, kind)(condition(c))
        case "wait_changed":
            return ft.wait_changed(c.variable)
        case "done":
            return ft.done(decode_value(c))
        case "cancel":
            targets = {"scope": ft.cancel_scope(c.scope), "key": ft.cancel_key(c.key), "all": ft.cancel_all()}
            return ft.cancel(handles[c.id]) if c.HasField("id") else targets[c.WhichOneof("target")]
        case "set" | "hold":
            return getattr(ft, kind)(c.variable, decode_value(c.value))
        case "add":
            return ft.add(c.variable, c.amount)
        case "watch":
            return ft.watch(c.prefix)
        case "set_time_scale":
            return (ft.hold_time_scale if c.hold else ft.set_time_scale)(c.scale, scope=c.scope or None)
        case "step" if c.HasField("until"):
            return ft.step_until(handles[c.until], max_frames=c.max_frames or None)
        case "step":
            return ft.step(c.frames, delta=seconds(c.delta) if c.HasField("delta") else None)
        case "load_chunks":
            return ft.load_chunks(xyz(c.center), c.radius, cubes=c.content != 2, meshes=c.content >= 2)
        case "view":
            return ft.open_view(xyz(c.position), c.radius, cubes=c.content != 2, meshes=c.content >= 2)
        case "move_view":
            return handles[c.id].view.move_to(xyz(c.position))
        case "edit":
            return ft.edit(*map(fill, c.fills))
        case "get_cube":
            return ft.get_cube(xyz(c))
    raise AssertionError(f"no builder for {kind}")


def build(spec, handles):
    kind = spec.WhichOneof("kind")
    task = build_kind(kind, getattr(spec, kind), handles)
    if spec.timing:
        task = task.at(ft.Timing(spec.timing))
    if spec.clock:
        task = task.on(ft.Clock(spec.clock))
    if spec.HasField("timeout"):
        task = task.timeout(seconds(spec.timeout))
    if spec.key:
        task = task.replacing(spec.key) if spec.replace else task.keyed(spec.key)
    return task.in_scope(spec.scope)


def outcome(handle):
    try:
        return handle.result()
    except ft.TaskError as error:
        return error.result


CASES = [case for case in cases.read(".cases") + cases.read(".scenario") if case.name not in INEXPRESSIBLE]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_roots_end_as_the_case_says(address, case):
    config = ft.WorldConfig(
        frame_rate=case.world.frame_rate or 60,
        terrain=case.world.terrain or ft.Terrain.HILLS,
        max_delta=seconds(case.world.max_delta) or None,
    )
    with World(address, config) as world:
        sessions, handles, started = {}, {}, []
        for owner, spec in case.commands:
            if owner not in sessions:
                sessions[owner], handles[owner] = world.join(owner), {}
            if spec is None:
                sessions[owner].close()
            else:
                handles[owner][spec.id] = handle = sessions[owner].start(build(spec, handles[owner]))
                if spec.id and not spec.forget:
                    started.append((owner, spec.id, handle))
            world.step(0)

        ended = [(owner, number, handle) for owner, number, handle in started if handle.done()]
        for owner, session in sessions.items():
            if session.error is None:
                roots = {f"#{number}" for name, number, _ in started if name == owner}
                results = [(number, outcome(handle)) for name, number, handle in ended if name == owner]
                got = [f"{case.when(r.frame, r.timing)} #{n} {cases.describe_result(r)}" for n, r in results]
                assert sorted(got) == sorted(line for line in case.expected[owner] if is_end(line, roots))
            session.close()


def is_end(line, roots):
    _, _, task, event, *details = line.split()
    return task in roots and event in ("succeeded", "failed", "cancelled") and "OWNER_LEFT" not in details
