using System;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    public sealed partial class TestWorld
    {
        private const string SeedVariable = "FRAMETIDE_SEED";

        // Null unless the world is lockstep.
        private Cast? _cast;

        /// <summary>Lets the test pass though a participant has sent a request when nothing had woken it.</summary>
        public bool AllowOutOfTurn { get; set; }

        private Cast Cast => _cast ?? throw new InvalidOperationException("bots need a lockstep world: make it with TestWorld.Lockstep");

        /// <summary>Makes a world whose frames wait for its bots. The world's own sessions take no turns.</summary>
        /// <param name="address">As for the constructor.</param>
        /// <param name="seed">0 takes the bots in the order of their names. Any other seed shuffles them.</param>
        public static TestWorld Lockstep(string? address = null, ulong seed = 0) =>
            new(address, new SessionOptions { Create = new WorldConfig { Lockstep = new LockstepConfig { Seed = seed } } });

        /// <summary>
        /// Runs a test in a new lockstep world for each of the seeds from 0 to <paramref name="seeds"/> - 1, or only for the one in
        /// FRAMETIDE_SEED. The first failure is thrown with its seed and the state of its world.
        /// </summary>
        /// <param name="seeds">How many.</param>
        /// <param name="test">Need not dispose its world.</param>
        /// <param name="makeWorld">Makes a seed's world, such as a <see cref="Copy"/>. By default it is <see cref="Lockstep"/>.</param>
        public static void ForEachSeed(int seeds, Action<TestWorld> test, Func<ulong, TestWorld>? makeWorld = null)
        {
            Require.NotNull(test, nameof(test));
            var chosen = Enumerable.Range(0, Require.Positive(seeds, nameof(seeds))).Select(static seed => (ulong)seed);
            if (Environment.GetEnvironmentVariable(SeedVariable) is { Length: > 0 } text)
            {
                bool valid = ulong.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out ulong only);
                chosen = valid ? new[] { only } : throw new TestWorldException($"{SeedVariable} must be a whole number, not \"{text}\"");
            }
            using var server = makeWorld == null && string.IsNullOrEmpty(Environment.GetEnvironmentVariable(AddressVariable)) ? new TestServer() : null;
            foreach (ulong seed in chosen)
            {
                var world = makeWorld?.Invoke(seed) ?? Lockstep(server?.WebSocketAddress, seed);
                try
                {
                    test(world);
                    world.Dispose();
                }
                catch (Exception error)
                {
                    string state = world._disposed || error is TestWorldException ? "" : "\n" + world.Describe();
                    world.Close();
                    throw new TestWorldException($"seed {seed} failed; repeat it with {SeedVariable}={seed}\n{error.Message}{state}", error);
                }
            }
        }

        /// <summary>Makes a new world that starts with this one's clocks, variables and cubes. Dispose it before this one.</summary>
        /// <param name="lockstepSeed">Makes the copy a lockstep world with this seed. By default it is like this one.</param>
        public TestWorld Copy(ulong? lockstepSeed = null)
        {
            Settle();
            var options = _options.Copy();
            (options.Create, options.From, options.ClientName) = (Session.Config.Copy(), Session.World, null);
            if (lockstepSeed is { } seed) options.Create.Lockstep = new LockstepConfig { Seed = seed, Patience = Session.Config.Lockstep?.Patience };
            if (options.OnError == _unhandled.Enqueue) options.OnError = null;
            return new TestWorld(_address, options);
        }

        /// <summary>Runs async code to its end as a participant of this name, and returns or throws as it does. Then its session leaves.</summary>
        public T Play<T>(string name, Func<Session, Task<T>> code, int maxFrames = DefaultMaxFrames) => Await(StartBot(name, code), maxFrames);

        /// <summary>Like <see cref="Play{T}"/>, for code without a result.</summary>
        public void Play(string name, Func<Session, Task> code, int maxFrames = DefaultMaxFrames) => Await(StartBot(name, code), maxFrames);

        /// <summary>Like <see cref="Play{T}"/>, but returns once the bot has joined, and runs no frame. The code runs on the thread pool.</summary>
        public Bot<T> StartBot<T>(string name, Func<Session, Task<T>> code) => Cast.Start(_options, name, Require.NotNull(code, nameof(code)));

        /// <summary>Like <see cref="StartBot{T}"/>, for code without a result.</summary>
        public Bot StartBot(string name, Func<Session, Task> code) => StartBot(name, WithResult(code));

        private static Func<Session, Task<bool>> WithResult(Func<Session, Task> code)
        {
            Require.NotNull(code, nameof(code));
            return async session =>
            {
                await code(session).ConfigureAwait(false);
                return true;
            };
        }

        /// <summary>
        /// Starts a program as a bot. Its environment has FRAMETIDE_ADDR, FRAMETIDE_WORLD, FRAMETIDE_CLIENT_NAME and, if they are known,
        /// FRAMETIDE_HTTP and FRAMETIDE_TOKEN; an argument may name them as ${FRAMETIDE_ADDR}. Steps wait for it to join, and disposing the world kills it.
        /// </summary>
        public BotProcess SpawnBot(string name, string program, params string[] arguments) => Cast.Spawn(Session.World, name, program, arguments);

        /// <summary>Steps until a bot's code has ended, and throws if that did.</summary>
        public void Await(Bot bot, int maxFrames = DefaultMaxFrames)
        {
            Require.NotNull(bot, nameof(bot)).WasAwaited = true;
            StepUntilDone(bot.Name, maxFrames);
            bool ended = Task.WaitAny(new[] { bot.Task }, LeaveTimeout) == 0;
            if (!ended) throw Failure($"the bot \"{bot.Name}\" has left, but its code has not ended");
            bot.Task.GetAwaiter().GetResult();
        }

        /// <summary>Like <see cref="Await(Bot, int)"/>, and returns the result.</summary>
        public T Await<T>(Bot<T> bot, int maxFrames = DefaultMaxFrames)
        {
            Await((Bot)bot, maxFrames);
            return ((Task<T>)bot.Task).Result;
        }

        /// <summary>Steps until a process has left, waits for it to exit, and returns its output. Unless its status is 0, throws with its errors.</summary>
        public string Await(BotProcess bot, int maxFrames = DefaultMaxFrames)
        {
            StepUntilDone(Require.NotNull(bot, nameof(bot)).Name, maxFrames);
            bool exited = bot.WaitForExit(LeaveTimeout);
            if (!exited) throw Failure($"the bot \"{bot.Name}\" has left, but has not exited");
            return bot.HasFailed ? throw bot.Failure() : bot.Output;
        }

        /// <summary>Kills a process after the rounds of the current frame, and returns once its tasks are cancelled. It takes no frame.</summary>
        public void Kill(BotProcess bot)
        {
            Require.NotNull(bot, nameof(bot));
            Step(0);
            bot.Kill();
            // The server notices in its own time, and then a round lets the bot leave.
            var waited = Stopwatch.StartNew();
            while (Leaks.Inspect(Stepper).Owners.Any(owner => owner.ClientName == bot.Name))
            {
                if (waited.Elapsed > LeaveTimeout) throw Failure($"the bot \"{bot.Name}\" was killed, but its session goes on; does a child of it hold that?");
                Step(0);
            }
        }

        private ServedMethod ServeInTurn(Func<Session, Task<ServedMethod>> serve)
        {
            var serving = Cast.StartReferee(_options, serve);
            Step(0);
            return serving.GetAwaiter().GetResult();
        }

        private void StepUntilDone(string name, int maxFrames)
        {
            Require.Positive(maxFrames, nameof(maxFrames));
            Step(0);
            for (long end = Frame + maxFrames; Frame < end;)
            {
                // The code of the world's own sessions runs only between steps.
                int frames = _sessions.Any(static session => session.Running().Length != 0) ? 1 : (int)(end - Frame);
                long last = Frame + frames;
                var result = TryStep(FrameTask.StepUntilDone(name, frames));
                Settle();
                if (result.Error == null) return;
                if (result.Reason != Reason.Limit || Frame != last) throw StepFailure(result);
            }
            Cast.CheckFailures();
            throw Failure($"the bot \"{name}\" has not ended after {maxFrames} frames");
        }
    }
}
