// Measures the client against a server of its own, which FRAMETIDE_BIN names. With --quick it only shows that it works.
using System;
using System.Diagnostics;
using System.Linq;
using System.Threading.Tasks;
using Frametide;
using Frametide.Testing;
using static Frametide.FrameTask;

const int InFlight = 10_000;
var period = TimeSpan.FromSeconds(args.Contains("--quick") ? 0.02 : 2);
using var server = new TestServer();

var routes = new[] { ("gRPC", server.GrpcAddress, 0), ("gRPC with a grace", server.GrpcAddress, 60), ("WebSocket", server.WebSocketAddress, 0), ("WebSocket with a grace", server.WebSocketAddress, 60) };
foreach (var (name, address, grace) in routes)
{
    using var session = Session.ConnectAsync(address, new SessionOptions { Grace = TimeSpan.FromSeconds(grace) }).Result;
    var done = Done();
    var batch = new Task[InFlight];
    var (seconds, bytes) = Measure(() =>
    {
        for (int i = 0; i < batch.Length; i++) batch[i] = session.RunAsync(done);
        session.PumpUntil(Task.WhenAll(batch));
    });
    Console.WriteLine($"{name}: {InFlight / seconds:N0} awaited tasks a second, {InFlight:N0} at a time; {bytes / InFlight:N0} bytes each on the game's thread");
    Console.WriteLine($"{name}: {Measure(() => session.PumpUntil(session.RunAsync(done))).Seconds * 1e6:N0} µs for one task alone");
}

using var world = new TestWorld(server.WebSocketAddress);
using var scope = world.Session.CreateScope();
var view = scope.Start(OpenView(default, radius: 3, content: Content.Meshes)).View;
world.Await(view.WaitAsync());
var (chunks, geometry) = (view.GetChunks(), new Geometry());
int faces = chunks.Sum(chunk => chunk.Faces);
var expand = Measure(() =>
{
    foreach (var chunk in chunks) chunk.Expand(geometry);
});
Console.WriteLine($"Expand: {expand.Seconds / chunks.Length * 1e6:N1} µs for a chunk of hills with {faces / chunks.Length} faces, " +
    $"{expand.Seconds / faces * 1e9:N0} ns a face; {expand.Bytes:N0} bytes");

var cubes = scope.Start(OpenView(new Vec3(0, 100, 0), radius: 3)).View;
world.Await(cubes.WaitAsync());
var (from, to) = (new Vec3(-40.3, 90.1, -24.2), new Vec3(39.7, 126.1, 23.8));
if (cubes.Raycast(from, to).Outcome != RayOutcome.Clear) throw new InvalidOperationException("the ray must run its whole length");
var ray = Measure(() => cubes.Raycast(from, to));
var sampling = Measure(() =>
{
    for (int i = 0; i <= 1000; i++) cubes.GetCube(new Int3(Sample(from.X, to.X, i), Sample(from.Y, to.Y, i), Sample(from.Z, to.Z, i)));
});
Console.WriteLine($"A ray of 100 cubes: {ray.Seconds * 1e6:N2} µs, {sampling.Seconds / ray.Seconds:N1} times quicker than a look-up every tenth of a cube; {ray.Bytes:N0} bytes");

var idle = Measure(() =>
{
    for (int i = 0; i < 1000; i++) world.Session.Pump(8, 32);
});
Console.WriteLine($"An idle Pump: {idle.Seconds * 1e6:N0} ns; {idle.Bytes / 1000:N0} bytes");

static int Sample(double start, double end, int thousandths) => (int)Math.Floor(start + (end - start) * thousandths / 1000);

// The first period warms the compiler and the buffers.
(double Seconds, double Bytes) Measure(Action action)
{
    Repeat(action);
    return Repeat(action);
}

(double Seconds, double Bytes) Repeat(Action action)
{
    var clock = Stopwatch.StartNew();
    long before = GC.GetAllocatedBytesForCurrentThread(), rounds = 0;
    for (; rounds == 0 || clock.Elapsed < period; rounds++) action();
    return (clock.Elapsed.TotalSeconds / rounds, (double)(GC.GetAllocatedBytesForCurrentThread() - before) / rounds);
}
