// A bot with two flows of control on one session. It knows nothing of lockstep, and prints what each flow saw.
using System;
using System.Collections.Concurrent;
using System.Threading.Tasks;
using Frametide;
using static Frametide.FrameTask;

string name = Setting("FRAMETIDE_CLIENT_NAME");
var seen = new ConcurrentQueue<string>();
var options = new SessionOptions { World = Setting("FRAMETIDE_WORLD"), ClientName = name, AutoPump = true };

using (Session session = await Session.ConnectAsync(Setting("FRAMETIDE_ADDR"), options))
{
    _ = session.Start(Watch("score"));
    _ = session.Start(Delay(TimeSpan.FromHours(1)));
    await Task.WhenAll(
        PlayAsync(session, "A", rounds: 3, WaitForSeconds(0.1), Add("score", 1), Get("score")),
        PlayAsync(session, "B", rounds: 2, WaitForSeconds(0.15), Call("claim", name)));
}
Console.WriteLine(string.Join("\n", seen));

async Task PlayAsync(Session session, string flow, int rounds, params FrameTask[] tasks)
{
    for (int round = 0; round < rounds; round++)
    {
        foreach (FrameTask task in tasks)
        {
            await Task.Delay(Random.Shared.Next(1, 6)); // Thinking.
            Result result = await session.RunAsync(task);
            seen.Enqueue($"{flow} {result.Frame} {(result.Value.IsNone ? "-" : result.Value.ToString())}");
        }
    }
}

static string Setting(string variable) => Environment.GetEnvironmentVariable(variable) ?? throw new InvalidOperationException($"set {variable}");
