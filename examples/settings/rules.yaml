allowed: [ann, 007, 76561198000000001]
max_players: 4
read: [pos/, "bag/{player}/", online/]
write: ["pos/{player}"]
call: [craft]
presence_prefix: online/
