import pytest

import frametide as ft


def test_a_transaction_that_fails_changes_nothing(world):
    world.run(ft.sequence(ft.set("item", 1), ft.set("gold", "none")))
    with pytest.raises(ft.TaskError) as caught:
        world.run(ft.transaction(ft.add("item", -1), ft.add("gold", 5)))
    assert caught.value.result.index == 1
    assert world.run(ft.get("item")).value == 1


@pytest.mark.frametide(terrain=ft.Terrain.FLAT)
def test_one_brick_builds_one_wall(world):
    def build(x):
        enough = ft.check(ft.var("bricks").at_least(1))
        return ft.transaction(enough, ft.edit(ft.fill_cube((x, 0, 0), 2)), ft.add("bricks", -1))

    world.run(ft.set("bricks", 1))
    first, second = world.run(ft.when_all_settled(build(0), build(1))).results
    assert (first.results[2].value, second.reason) == (0, ft.Reason.CONDITION)
    assert [world.run(ft.get_cube((x, 0, 0))).value for x in (0, 1)] == [2, ft.AIR]


def test_a_task_that_may_not_be_in_a_transaction_fails_with_its_path(world):
    with pytest.raises(ft.InvalidError, match=r"transaction\.tasks\[1\]"):
        world.run(ft.transaction(ft.add("n"), ft.delay(1)))


def test_if_else_ends_as_its_branch(world):
    def end(task):
        result = world.run(ft.when_all_settled(task)).results[0]
        return result.index, result.value, result.reason

    world.run(ft.set("yes", True))
    assert end(ft.if_else("yes", ft.fail("real"), ft.done("b"))) == (0, None, ft.Reason.RAISED)
    assert end(ft.if_else(~ft.var("yes"), ft.done("a"), ft.done("b"))) == (1, "b", None)
    assert end(ft.if_else("no", otherwise=ft.done("b"))) == (1, "b", None)
    assert end(ft.if_else("yes", otherwise=ft.done("b"))) == (0, None, None)
    assert end(ft.if_else("no")) == (1, None, None)


def test_a_branch_can_be_resolved(world):
    waiting = world.start(ft.if_else("no", otherwise=ft.promise()))
    world.run(ft.resolve(waiting, [1]))
    assert waiting.result().value == [1]


@pytest.mark.parametrize(("missed", "rounds"), [(None, 3), (ft.Missed.SKIP, 1), (ft.Missed.BURST, 10)])
def test_missed_rounds_after_a_stall(world, missed, rounds):
    with world.start(ft.every(1, ft.add("n"), missed=missed).on(ft.Clock.UNSCALED)):
        world.step(delta=10)
        world.step(2)
        assert world.run(ft.get("n")).value == rounds
