"""A referee who decides what may be dug, and a player who has to ask."""

import argparse

import frametide as ft

ORE = 1
DEEPEST = -8


def serve_digging(session: ft.Session) -> ft.Serving:
    """The cube goes and its digger is credited, both or neither."""

    def dig(position: list[int], sender: ft.Sender) -> ft.Value:
        if position[1] < DEEPEST:
            raise ValueError("too deep to dig")
        swap = ft.transaction(
            ft.edit(ft.fill_cube(position, ft.AIR, expect=ORE)),
            ft.add(f"ore/{sender.owner_id}"),
            ft.emit("dug", {"at": position, "by": sender.owner_id}),
        )
        return {"ore": session.run(swap).results[1].value}

    return session.serve("dig", dig)


def play(player: ft.Session) -> None:
    with player.listen("dug") as news:
        print(player.run(ft.call("dig", [0, -1, 0])).value)  # {'ore': 1}
        for signal in news:
            print(signal.topic, signal.value)
            break
    try:
        player.run(ft.call("dig", [0, -100, 0]))
    except ft.RaisedError as refusal:
        print(f"the referee says: {refusal.message}")


def main(address: str) -> None:
    with (
        ft.connect(address, create=ft.WorldConfig(terrain=ft.Terrain.FLAT), client_name="referee") as referee,
        serve_digging(referee),
        ft.connect(address, world=referee.info.world, client_name="player") as player,
    ):
        play(player)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address", nargs="?", default="127.0.0.1:7700", help="the server's HOST:PORT")
    main(parser.parse_args().address)
