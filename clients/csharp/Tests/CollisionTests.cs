using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Frametide.Collisions;
using Frametide.Testing;
using static Frametide.FrameTask;

namespace Frametide.Tests
{
    internal static class CollisionTests
    {
        private static readonly MaterialCollection Materials = new(
            new CubeMaterial(101, "glass", 0xFFFFFF40, transparent: true), new CubeMaterial(100, "water", 0x3060C080, transparent: true, passable: true));

        public static void EverySharedCaseHasItsAnswer()
        {
            var file = Value.FromJson(File.ReadAllText(Path.Combine(Servers.Repository, "clients/conformance/geometry.json")));
            var materials = new MaterialCollection(file["materials"].Items
                .Select(each => new CubeMaterial((int)each["id"].Number, each["name"].Text, 0, each["transparent"].Flag, each["passable"].Flag)).ToArray());
            int played = 0;
            foreach (var scene in file["scenes"].Items)
            {
                foreach (var offset in file["offsets"].Items.Take(scene["fixed"].Flag ? 1 : int.MaxValue).Select(each => Point(each)))
                {
                    var cubes = new CubeReader(ChunksOf(scene, offset), materials);
                    foreach (var ray in scene["rays"].Items) CheckRay(cubes, ray, offset, $"{scene["name"]}: {ray["name"]} at {offset}");
                    foreach (var box in scene["boxes"].Items) CheckBox(cubes, box, offset, $"{scene["name"]}: {box["name"]} at {offset}");
                    played += scene["rays"].Items.Count + scene["boxes"].Items.Count;
                }
            }
            Assert.True(played > 500, $"there are many cases, and not {played}");
        }

        public static void AViewAnswersAsTheKernelDoesAndAllocatesNothing()
        {
            using var world = new TestWorld(Route.WebSocket.Address, new SessionOptions { Create = new WorldConfig { Materials = Materials } });
            using var scope = world.Session.CreateScope();
            world.Run(Edit(Fill.Box(new Int3(-8, -8, -8), new Int3(8, 8, 8), Cube.Of(100))));
            var view = scope.Start(OpenView(default, radius: 2)).View;
            world.Await(view.WaitAsync());
            var random = new Random(1);
            Vec3 Anywhere() => new(random.Next(-120, 120) / 4.0, random.Next(-120, 120) / 4.0, random.NextDouble() * 60 - 30);
            var rays = Enumerable.Range(0, 200).Select(_ => (From: Anywhere(), To: Anywhere())).ToArray();
            var answers = world.Run(WhenAll(rays.Select(ray => Raycast(ray.From, ray.To)))).Results;
            Assert.True(answers.Count(answer => answer.Hit != null) is > 20 and < 200, "some hit and some miss");
            foreach (var (ray, answer) in rays.Zip(answers, ValueTuple.Create))
            {
                var local = view.Raycast(ray.From, ray.To);
                Assert.Equal(answer.Hit, local.Outcome == RayOutcome.Clear ? null : local.Hit);
            }
            Assert.Equal(RayOutcome.Missing, view.Raycast(new Vec3(0, 47, 0), new Vec3(0, 99, 0)).Outcome);
            var size = new Vec3(0.6, 1.8, 0.6);
            Assert.True(view.MoveBox(new Vec3(0, 5, 0), size, new Vec3(0, -2, 0)) is { Min: { Y: 3 }, OnGround: false }, "a box sinks in water");
#if NET
            long Allocated()
            {
                long before = GC.GetAllocatedBytesForCurrentThread();
                foreach (var (from, to) in rays) view.MoveBox(view.Raycast(from, to).Hit.Point, size, new Vec3(1, -1, 1));
                return GC.GetAllocatedBytesForCurrentThread() - before;
            }
            // The first round makes the static tables.
            Allocated();
            Assert.Equal(0, Allocated());
#endif
            Assert.Throws<ArgumentOutOfRangeException>(() => view.Raycast(default, new Vec3(double.NaN, 0, 0)));
            Assert.Throws<ArgumentOutOfRangeException>(() => view.Raycast(default, new Vec3(70_000, 0, 0)));
            Assert.Throws<ArgumentOutOfRangeException>(() => view.MoveBox(default, default, default));
            Assert.Throws<ArgumentOutOfRangeException>(() => view.MoveBox(default, size, new Vec3(0, -257, 0)));
            Assert.Throws<InvalidOperationException>(() => scope.Start(OpenView(default, 0, content: Content.Meshes)).View.Raycast(default, default));
        }

        public static void MaterialsHaveNamesAndTransparentFacesExpandApart()
        {
            var config = new WorldConfig { Terrain = TerrainKind.Empty, Materials = Materials };
            using var world = new TestWorld(Route.WebSocket.Address, new SessionOptions { Create = config });
            var listed = world.Run(GetMaterials()).Materials;
            Assert.True(listed.Find("water") is { Id: 100, Color: 0x3060C080, Transparent: true, Passable: true } && listed.Find(101) is { Passable: false }, "it lists them");
            Assert.Items("water glass", world.Session.Config.Materials.Select(material => material.Name));
            Assert.Throws<ArgumentException>(() => _ = new MaterialCollection(new CubeMaterial(1, "a"), new CubeMaterial(1, "b")));

            world.Run(Edit(Fill.At(new Int3(1, 1, 1), Cube.Of(7)), Fill.At(new Int3(2, 1, 1), Cube.Of(101))));
            var chunk = world.Await(world.Session.Start(LoadChunks(default, 0, Content.Meshes)).Chunks().ToListAsync()).Single();
            var (opaque, transparent) = (new Geometry(), new Geometry());
            chunk.ExpandApart(world.Session.Config.Materials, opaque, transparent);
            Assert.Equal((6 * 4, 5 * 4), (opaque.Materials.Count(material => material == 7), transparent.Materials.Count(material => material == 101)));
            Assert.Equal((6 * 6, 5 * 6, 0), (opaque.Indices.Count, transparent.Indices.Count, transparent.Indices.Min()));
        }

        public static void AnUnknownGeneratorIsRefusedByName()
        {
            var connecting = Session.ConnectAsync(Route.WebSocket.Address, new SessionOptions { Create = new WorldConfig { Generator = "moon" } });
            Assert.Contains("moon", Assert.Throws<SessionException>(connecting).Message);
        }

        private static void CheckRay(CubeReader cubes, Value ray, Vec3 offset, string name)
        {
            var got = RayWalk.Cast(cubes, Point(ray["from"], offset), Point(ray["to"], offset));
            Assert.Equal((name, ray["outcome"].Text), (name, got.Outcome.ToString().ToLowerInvariant()));
            if (got.Outcome == RayOutcome.Clear) return;
            Assert.Equal(
                (name, Cell(Point(ray["position"], offset)), Point(ray["point"], offset), (int)ray["material"].Number, Normal(ray["normal"])),
                (name, got.Hit.Position, got.Hit.Point, got.Hit.Material, got.Hit.Normal));
        }

        private static void CheckBox(CubeReader cubes, Value box, Vec3 offset, string name)
        {
            var got = BoxMover.Move(cubes, Point(box["min"], offset), Point(box["size"]), Point(box["motion"]));
            Assert.Equal(
                (name, Point(box["end"], offset), !box["ground"].IsNone, Normal(box["ground"]), Normal(box["wall"]), Normal(box["ceiling"]), box["missing"].Flag, box["stuck"].Flag),
                (name, got.Min, got.OnGround, got.Ground, got.Wall, got.Ceiling, got.Missing, got.Stuck));
        }

        /// <summary>Returns the chunks within reach of a scene's cases, but for those that it has as missing.</summary>
        private static Dictionary<Place, Chunk> ChunksOf(Value scene, Vec3 offset)
        {
            var filled = new Dictionary<Int3, uint[]>();
            foreach (var fill in scene["fills"].Items)
            {
                var cube = Cube.Prisms((Cut)fill["cube"][0].Number, (int)fill["cube"][1].Number, (int)fill["cube"][2].Number);
                foreach (var cell in Between(Cell(Point(fill["min"], offset)), Cell(Point(fill["max"], offset))))
                {
                    if (!filled.TryGetValue(Chunk.Containing(cell), out var values)) filled[Chunk.Containing(cell)] = values = new uint[4096];
                    values[(cell.X & 15) + 16 * (cell.Z & 15) + 256 * (cell.Y & 15)] = cube.Bits;
                }
            }
            var air = ChunkOf(new uint[4096]);
            var chunks = new Dictionary<Place, Chunk>();
            var ways = scene["rays"].Items.Select(ray => (Point(ray["from"], offset), Point(ray["to"], offset)))
                .Concat(scene["boxes"].Items.Select(box => (Point(box["min"], offset), Point(box["motion"], Point(box["min"], offset)))));
            foreach (var (a, b) in ways)
            {
                var low = Chunk.Containing(Cell(new Vec3(Math.Min(a.X, b.X) - 20, Math.Min(a.Y, b.Y) - 20, Math.Min(a.Z, b.Z) - 20)));
                var high = Chunk.Containing(Cell(new Vec3(Math.Max(a.X, b.X) + 20, Math.Max(a.Y, b.Y) + 20, Math.Max(a.Z, b.Z) + 20)));
                foreach (var position in Between(low, high)) chunks[new Place(position)] = air;
            }
            foreach (var (position, values) in filled) chunks[new Place(position)] = ChunkOf(values);
            foreach (var missing in scene["missing"].Items) chunks.Remove(new Place(Cell(Point(missing, new Vec3(offset.X / 16, offset.Y / 16, offset.Z / 16)))));
            return chunks;
        }

        // A palette of over 16 values takes a byte for each cube.
        private static Chunk ChunkOf(uint[] values)
        {
            uint[] palette = values.Distinct().Concat(new uint[16]).ToArray();
            return new Chunk(new Wire.Chunk { Cubes = new Wire.Cubes { Palette = palette, Indices = values.Select(value => (byte)Array.IndexOf(palette, value)).ToArray() } }, "");
        }

        private static IEnumerable<Int3> Between(Int3 low, Int3 high) =>
            from x in Enumerable.Range(low.X, high.X - low.X + 1)
            from y in Enumerable.Range(low.Y, high.Y - low.Y + 1)
            from z in Enumerable.Range(low.Z, high.Z - low.Z + 1)
            select new Int3(x, y, z);

        private static Vec3 Point(Value list, Vec3 offset = default) => new(list[0].Number + offset.X, list[1].Number + offset.Y, list[2].Number + offset.Z);

        private static Int3 Cell(Vec3 point) => new((int)point.X, (int)point.Y, (int)point.Z);

        private static Vec3 Normal(Value list)
        {
            double scale = list.Items.Count(each => each.Number != 0) == 2 ? 0.7071067811865476 : 1;
            return new Vec3(list[0].Number * scale, list[1].Number * scale, list[2].Number * scale);
        }
    }
}
