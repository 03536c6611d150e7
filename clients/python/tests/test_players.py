import dataclasses

import pytest

import frametide as ft
from frametide.testing import Server
from support import ASSET, ends_with, in_loop

RULES = ft.PlayerRules(read=["*"], write=["pos/{player}"], call=["who"], presence_prefix="online/", max_players=2)


@pytest.mark.frametide(players=ft.PlayerRules(write=["pos/{player}"], presence_prefix="online/"))
def test_a_tunnel_costs_a_player_nothing(frametide_world):
    ann = frametide_world.join(player="ann", grace=60)
    walk = ann.start(ft.sequence(ft.delay(1), ft.set("pos/ann", 5)))
    with frametide_world.cut(ann):
        frametide_world.step_for(1)
        assert frametide_world.run(ft.get("online/ann")).value == "away"
        assert not walk.done()
    assert walk.result().frame == 60


@pytest.mark.frametide(saved=ft.Saved(variables=["ingots"]))
def test_a_furnace_survives_a_restart(frametide_world):
    frametide_world.run(ft.spawn(ft.sequence(ft.delay(10), ft.add("ingots")), key="furnace", saved=True))
    frametide_world.step_for(6)
    frametide_world.restart()
    frametide_world.step_for(4)
    assert frametide_world.run(ft.get("ingots")).value == 1


@pytest.mark.frametide(players=RULES)
@in_loop
async def test_rules_senders_and_reports(frametide_async_world):
    world = frametide_async_world
    ann, bob = await world.join(player="ann", grace=60), await world.join(player="bob")
    assert (ann.player, world.session.player, world.session.info.config.players) == ("ann", "", RULES)
    with pytest.raises(ft.DeniedError):
        await bob.run(ft.set("pos/ann", 1))
    with ends_with(ft.EndReason.WORLD_FULL):
        await world.join(player="cat")
    async with world.session.serve("who", lambda _, sender: sender.player):
        assert (await bob.run(ft.call("who"))).value == "bob"
    async with world.cut(ann):
        owners = (await world.run(ft.inspect())).report.owners
        assert [(owner.player, owner.away) for owner in owners] == [("", False), ("ann", True), ("bob", False)]
    assert ann.state is ft.SessionState.CONNECTED
    await world.join(player="ann")
    assert (await ann.wait_closed()).reason is ft.EndReason.REPLACED


def test_an_admin_updates_a_world_and_disconnects_a_player(tmp_path):
    (tmp_path / "big.bin").write_bytes(ASSET)
    with (
        Server("--assets", tmp_path, data=True, signed_players=True) as server,
        ft.Admin(server.address, token=server.admin_token) as admin,
    ):
        admin.create_world("w", ft.WorldConfig(persistent=True, players=RULES))
        with ft.connect(server.address, world="w", token=server.sign("ann"), grace=60) as ann:
            with ann.open_asset("big.bin") as file:  # A second session would replace this one.
                assert file.read() == ASSET
            ann.run(ft.set("pos/ann", 1))
            saved = admin.update_world("w", saved=ft.Saved(variables=["pos/"])).config.saved
            report = admin.update_world("w", players=dataclasses.replace(RULES, write=[]))
            assert report.config.saved == saved == ft.Saved(variables=("pos/",))
            assert admin.inspect_world("w").stored_bytes > 0
            with pytest.raises(ft.DeniedError):
                ann.run(ft.set("pos/ann", 2))
            admin.disconnect_player("w", "ann")
            assert ann.wait_closed().reason is ft.EndReason.KICKED


def test_spawns_belong_to_the_world(world):
    growth = ft.when_all(ft.every(1, ft.add("wheat")).named("a named repeat gets no id here"))
    with world.join() as farmer:
        farmer.run(ft.transaction(ft.set("sown", True), ft.spawn(growth, key="field", saved=True)))
    with pytest.raises(ft.DuplicateError):
        world.run(ft.spawn(growth, key="field"))
    owner = world.run(ft.inspect()).report.owners[-1]
    assert (owner.owner_id, owner.tasks[0].key, owner.tasks[0].saved) == (0, "field", True)
    world.run(ft.spawn(growth, key="field", replace=True))
    world.check_leaks()
    assert [world.run(ft.cancel_spawned("field")).value for _ in range(2)] == [1, 0]


def test_mistakes_are_named(world):
    with pytest.raises(TypeError, match=r"read is a list of names, such as \['hp'\]"):
        ft.PlayerRules(read="hp")
    with pytest.raises(ft.Error, match="players=PlayerRules"):
        world.join(player="ann")
    with pytest.raises(ft.Error, match="persistent world"):
        world.restart()
    with pytest.raises(ValueError, match="with a grace"), world.cut(world.join()):
        pass


@pytest.mark.frametide(lockstep=True, players=ft.PlayerRules(write=["pos/{player}"]))
def test_a_bot_can_be_a_signed_player(frametide_world):
    def push_bob(session):
        session.run(ft.set("pos/bob", 1))
        return session.player

    with pytest.raises(ft.DeniedError):
        frametide_world.play("cheat", push_bob, player="ann")
    assert frametide_world.play("walker", push_bob, player="bob") == "bob"
    assert frametide_world.play("admin", push_bob) == ""
