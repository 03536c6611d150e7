using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Runtime.ExceptionServices;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    /// <summary>A test leaked a task, waited for too long, or could not reach its world.</summary>
    public sealed class TestWorldException : FrametideException
    {
        internal TestWorldException(string message, Exception? cause = null) : base(message, cause) { }
    }

    /// <summary>
    /// A private manual world for one test, under any test framework. Its methods block, and pump its sessions on the calling thread,
    /// so async code advances in step with the frames. Disposing it throws if a task is still running.
    /// </summary>
#if NET8_0_OR_GREATER
    [StackTraceHidden]
#endif
    public sealed partial class TestWorld : IDisposable
    {
        private const int DefaultMaxFrames = 216_000, MaxRounds = 10_000, MaxRefs = 1_000;
        private const string AddressVariable = "FRAMETIDE_TEST_ADDR";
        private const string NotStepped = "tasks are waiting in a TestWorld that nobody has stepped for 5 s. "
            + "If the test awaits or blocks on one, it will hang: use the world's Await, Run or Play";
        private static readonly TimeSpan LeaveTimeout = TimeSpan.FromSeconds(30), IdleWarning = TimeSpan.FromSeconds(5);

        private readonly SessionOptions _options;
        private readonly TestServer? _server;
        private readonly List<Session> _sessions = new();
        private readonly ConcurrentQueue<Exception> _unhandled = new();
        private readonly Watchdog _watchdog;
        private string _address;
        private Session? _referee;
        private bool _disposed;

        // The latest exception on the test's thread since it last stepped. If that is what ends a using block, ours would replace it.
        private Exception? _thrown;
        private int _thread = Environment.CurrentManagedThreadId;

        /// <summary>Makes a new world at frame 0.</summary>
        /// <param name="address">
        /// The server's. By default FRAMETIDE_TEST_ADDR, or else that of a <see cref="TestServer"/> of its own. With rules or saved
        /// variables the default is always its own, which is then <see cref="TestServer.Secured"/>, as for any persistent world.
        /// </param>
        /// <param name="options">For every session, such as a token. The world is manual, whatever its <see cref="SessionOptions.Create"/> says.</param>
        public TestWorld(string? address = null, SessionOptions? options = null)
        {
            _options = options?.Copy() ?? new SessionOptions();
            _options.Create = _options.Create?.Copy() ?? new WorldConfig();
            bool needsSecrets = _options.Create.Players != null || _options.Create.Saved != null;
            if (!needsSecrets) address ??= Environment.GetEnvironmentVariable(AddressVariable);
            string[] flags = Recordings.FlagsFor(_options.FromRecording);
            if (string.IsNullOrEmpty(address)) _server = needsSecrets || _options.Create.Persistent ? TestServer.Secured(flags) : new TestServer(flags);
            _address = _server?.WebSocketAddress ?? address!;
            _options.Token ??= TestServer.Find(_address)?.AdminToken;
            (_options.Create.Manual, _options.World, _options.AutoPump, _options.TakesTurns) = (true, null, false, false);
            _options.IsStepped = true;
            _options.OnError ??= _unhandled.Enqueue;
            try
            {
                Session = Join(_options.ClientName ?? "test");
            }
            catch
            {
                _server?.Dispose();
                throw;
            }
            (_options.World, _options.Create, _options.From, _options.FromRecording) = (Session.World, null, null, null);
            if (Session.Config.Lockstep != null) _cast = new Cast(_address);
            _watchdog = new Watchdog(IdleWarning, () => Session.Running().Length != 0 || _cast is { IsPlaying: true }, () => _options.Warn(NotStepped));
            AppDomain.CurrentDomain.FirstChanceException += NoteException;
        }

        /// <summary>The world's first session, to hand to the code under test.</summary>
        public Session Session { get; private set; }

        /// <summary>The last frame that ran.</summary>
        public long Frame => Stepper.Now.Frame;

        /// <summary>All the sessions but the stand-in referee's.</summary>
        private IEnumerable<Session> Players => _sessions.Where(session => session != _referee);

        private Session Stepper => _sessions.FirstOrDefault() ?? throw new TestWorldException("the world ended with its last session", Session.Error);

        /// <summary>Connects another player; dispose it to test a disconnect. Where it matters whose task starts first, call Step(0) between the two.</summary>
        public Session Join(string clientName)
        {
            _options.ClientName = clientName;
            return Connect(_options);
        }

        /// <summary>
        /// Stands in for a referee: serves a method from a session of the world's own, in place of any earlier serve. It takes no frame.
        /// The serve need not be disposed, and is no leak.
        /// </summary>
        public ServedMethod Serve(string method, CallHandler handler) => Serve(referee => referee.ServeAsync(method, handler));

        /// <summary>Like <see cref="Serve(string, CallHandler)"/>, for a handler that answers at once.</summary>
        public ServedMethod Serve(string method, Func<Value, Sender, Value> handler) => Serve(referee => referee.ServeAsync(method, handler));

        /// <summary>
        /// Runs frames. All that was started, cancelled or disposed before takes effect first. After each frame in which a task ends,
        /// the code that awaited it runs, and what that starts is there for the next frame. Step(0) only settles.
        /// </summary>
        public void Step(int frames = 1) => StepWhile(() => true, Require.NotNegative(frames, nameof(frames)));

        /// <summary>Like <see cref="Step"/>, for as many frames as an unscaled delay of this length takes.</summary>
        public void StepFor(TimeSpan duration)
        {
            Require.NotNegative(duration.Ticks, nameof(duration));
            // A clock has reached a deadline once it is within a microsecond.
            Step((int)Math.Max(1, Math.Ceiling((duration.Ticks - 10m) * Session.Config.FrameRate / TimeSpan.TicksPerSecond)));
        }

        /// <summary>Starts a task on <see cref="Session"/> and awaits it. An action, such as Get, takes no frame.</summary>
        public Result Run(FrameTask task, int maxFrames = DefaultMaxFrames) => Await(Session.Start(task), maxFrames);

        /// <summary>Steps until a task has ended, and returns or throws as <c>await</c> would. By default it gives up after an hour at 60 Hz.</summary>
        public Result Await(TaskHandle handle, int maxFrames = DefaultMaxFrames)
        {
            StepUntil(() => handle.IsCompleted, maxFrames);
            return handle.GetAwaiter().GetResult();
        }

        /// <summary>Steps until async code has ended, and throws if that did. It must await nothing but this world's tasks.</summary>
        public void Await(Task task, int maxFrames = DefaultMaxFrames)
        {
            StepUntil(() => task.IsCompleted, maxFrames);
            task.GetAwaiter().GetResult();
        }

        /// <summary>Like <see cref="Await(Task, int)"/>, and returns the result.</summary>
        public T Await<T>(Task<T> task, int maxFrames = DefaultMaxFrames)
        {
            Await((Task)task, maxFrames);
            return task.Result;
        }

        /// <summary>Returns the frame, what each running task waits for, and the variables: for the message of a failed assertion.</summary>
        public string Describe() => _sessions.Find(static session => session.Error == null) is { } session ? Leaks.DescribeWorld(session) : "the world has ended";

        /// <summary>Removes the world, and ends its bots.</summary>
        /// <exception cref="TestWorldException">
        /// A task of the world's own sessions is still running; a forgotten task or a callback failed and there is no OnError; or a
        /// bot failed, or acted out of turn.
        /// </exception>
        public void Dispose()
        {
            if (_disposed) return;
            _disposed = true;
            var thrown = _thrown;
            try
            {
                Settle();
                if (Leaks.Describe(Players) is { } running)
                {
                    string cause = thrown == null ? "" : $"\nit may have been cut short by: {thrown.Message}";
                    throw new TestWorldException($"the test leaked tasks; await or cancel them\n{running}\n{Leaks.DescribeVariables(Stepper)}{cause}", thrown);
                }
                if (_unhandled.FirstOrDefault() is { } first) throw new TestWorldException($"nobody handled an error: {first.Message}", first);
                _cast?.CheckFailures();
                if (!AllowOutOfTurn && _sessions.Count != 0) _cast?.CheckTurns(Leaks.Inspect(Stepper));
            }
            finally
            {
                Close();
            }
        }

        private void Close()
        {
            _disposed = true;
            AppDomain.CurrentDomain.FirstChanceException -= NoteException;
            _watchdog.Dispose();
            _cast?.Dispose();
            _sessions.ForEach(session => session.Dispose());
            _server?.Dispose();
        }

        private Session Connect(SessionOptions options)
        {
            _sessions.Add(Session.ConnectAsync(_address, options).GetAwaiter().GetResult());
            return _sessions[^1];
        }

        private ServedMethod Serve(Func<Session, Task<ServedMethod>> serve) => _cast != null ? ServeInTurn(serve) : Await(serve(_referee ??= Join("referee")));

        private TestWorldException Failure(string message, Exception? cause = null) => new($"{message}\n{Describe()}", cause);

        private Exception StepFailure(Result result) => _cast != null && result.Error is FrameTaskFailedException ? Failure(result.Error.Message, result.Error) : result.Error!;

        private Result TryStep(FrameTask step)
        {
            var session = Stepper;
            var handle = session.Start(step);
            _watchdog.During(() => session.PumpUntil(SettleAsync()));
            return handle.Result!;

            async Task SettleAsync() => await handle.Settled();
        }

        private void RunStep(FrameTask step)
        {
            var result = TryStep(step);
            if (result.Error != null) throw StepFailure(result);
        }

        private void StepUntil(Func<bool> ended, int maxFrames)
        {
            StepWhile(() => !ended(), Require.NotNegative(maxFrames, nameof(maxFrames)));
            if (!ended()) throw Failure($"what the test awaits has not ended after {maxFrames} frames");
        }

        private void StepWhile(Func<bool> goOn, uint frames)
        {
            Settle();
            if (_cast != null)
            {
                _watchdog.During(() => _cast.AwaitJoins(Stepper));
                RunStep(FrameTask.Step(0));
                Settle();
            }
            for (long end = Frame + frames; goOn() && Frame < end; Settle()) Advance((int)(end - Frame));
            (_thrown, _thread) = (null, Environment.CurrentManagedThreadId);
        }

        private void NoteException(object? sender, FirstChanceExceptionEventArgs thrown)
        {
            if (Environment.CurrentManagedThreadId == _thread) _thrown = thrown.Exception;
        }

        /// <summary>Runs as many of these frames as it can before any of the test's code might have to run.</summary>
        private void Advance(int frames)
        {
            var session = Stepper;
            var running = _sessions.SelectMany(each => each.Running()).Where(handle => handle.Session != _referee || handle.Dispatcher == null).ToArray();
            bool everyFrame = running.Length > MaxRefs || running.Any(handle => handle.IsStreaming || handle.Session != session) || MayRunAHandler();
            if (everyFrame || running.Length == 0)
            {
                RunStep(FrameTask.Step(everyFrame ? 1 : frames));
                return;
            }
            var firstEnd = FrameTask.WhenAny(running.Select(FrameTask.Ref).Append(FrameTask.DelayFrames(frames)));
            RunStep(FrameTask.StepUntil(session.Start(firstEnd.Named(nameof(TestWorld))), frames));
        }

        /// <summary>Whether a frame could start or cancel a handler, though no root ends in it.</summary>
        private bool MayRunAHandler()
        {
            var running = _sessions.SelectMany(session => session.Running()).ToArray();
            // Bots, absent sessions and restored spawns may have calls that the kit cannot see.
            bool hasUnseenTasks = _cast != null || _away != 0 || _restarted;
            return running.Any(handle => handle.Dispatcher != null) && (hasUnseenTasks || running.Any(handle => handle.HasCall) || _sessions.Any(session => session.ForgotACall));
        }

        /// <summary>Waits until nothing is in flight, and the code that was resumed has nothing more to start.</summary>
        private void Settle()
        {
            for (int round = 0, quietRounds = 0; round < MaxRounds; round++)
            {
                var open = _sessions.ToArray();
                long expected = open.Sum(session => session.Sent + 1);
                foreach (var session in open) Sync(session);
                int leavers = _sessions.RemoveAll(session => session.Error != null);
                if (leavers != 0) AwaitLeavers(open.Except(_sessions).Select(static session => session.OwnerId).ToArray());
                quietRounds = leavers == 0 && open.Sum(session => session.Sent) == expected ? quietRounds + 1 : 0;
                // A call or a reply may reach a session after its sync, from one that synced later. A second round pumps it.
                if (quietRounds == (open.Length > 1 ? 2 : 1)) return;
            }
            throw new TestWorldException($"the code under test has started tasks {MaxRounds} times over without waiting for a frame");
        }

        private static void Sync(Session session)
        {
            try
            {
                session.PumpUntil(session.SyncAsync());
            }
            catch (SessionException error) when (error.Reason is EndReason.Closed or EndReason.Kicked or EndReason.WorldDeleted or EndReason.Replaced or EndReason.Denied)
            {
                // The test's own doing. Any other end would hide its leaks.
            }
        }

        // The server notices a disconnect in its own time.
        private void AwaitLeavers(long[] ownerIds)
        {
            var waited = Stopwatch.StartNew();
            while (_sessions.Count != 0 && HasLeaver(Leaks.Inspect(Stepper)))
            {
                if (waited.Elapsed > LeaveTimeout) throw new TestWorldException("the world has a session that was disposed, or that did not come from Join");
            }

            // In a lockstep world, the count includes bots.
            bool HasLeaver(Report report) => _cast == null ? report.OwnerCount > _sessions.Count + _away : report.Owners.Any(owner => ownerIds.Contains(owner.OwnerId));
        }
    }
}
