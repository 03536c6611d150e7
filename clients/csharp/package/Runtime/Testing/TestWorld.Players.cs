using System;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Frametide.Testing
{
    // Signed players, lost connections and restarts.
    public sealed partial class TestWorld
    {
        private static readonly TimeSpan PlayerGrace = TimeSpan.FromMinutes(1), Poll = TimeSpan.FromMilliseconds(2);

        // How many sessions are cut off, and so are not among those that a step waits for.
        private int _away;
        private bool _restarted;

        /// <summary>
        /// Like <see cref="Join"/>, as a signed player with a minute's grace. The world needs <see cref="WorldConfig.Players"/>, and a
        /// server of its own or one from <see cref="TestServer.Secured"/>.
        /// </summary>
        public Session JoinPlayer(string id) => Connect(OptionsOfPlayer(id, PlayerGrace));

        /// <summary>Like <see cref="StartBot{T}"/>, as the signed player with this id, whom the world's rules bind. Other bots are admins.</summary>
        public Bot<T> StartPlayerBot<T>(string id, Func<Session, Task<T>> code) =>
            Cast.Start(OptionsOfPlayer(id, _options.Grace), id, Require.NotNull(code, nameof(code)));

        /// <summary>Like <see cref="StartPlayerBot{T}"/>, for code without a result.</summary>
        public Bot StartPlayerBot(string id, Func<Session, Task> code) => StartPlayerBot(id, WithResult(code));

        private SessionOptions OptionsOfPlayer(string id, TimeSpan grace)
        {
            var server = TestServer.Find(_address) ?? throw new InvalidOperationException("the kit signs tokens only for a TestServer");
            var options = _options.Copy();
            (options.ClientName, options.Token, options.GetToken, options.Grace) = (id, server.SignToken(id), null, grace);
            return options;
        }

        /// <summary>Cuts the connection of a session that has a grace, and returns once the session has resumed and caught up.</summary>
        /// <param name="session">One of the world's, but not its only one.</param>
        /// <param name="whileAway">Runs once the server has noticed the loss. Its steps do not wait for the session, and do not pump it.</param>
        public void Cut(Session session, Action? whileAway = null)
        {
            Settle();
            int place = _sessions.IndexOf(Require.NotNull(session, nameof(session)));
            if (place < 0 || session.Grace == TimeSpan.Zero) throw new ArgumentException("only a session of this world that has a grace can be cut", nameof(session));
            if (_sessions.Count == 1) throw new InvalidOperationException("the world needs another session to step it meanwhile: call Join first");
            var restored = new TaskCompletionSource<bool>(TaskCreationOptions.RunContinuationsAsynchronously);
            _sessions.RemoveAt(place);
            _away++;
            try
            {
                session.Cut(restored.Task);
                AwaitAbsence(session);
                whileAway?.Invoke();
            }
            finally
            {
                restored.SetResult(true);
                _sessions.Insert(Math.Min(place, _sessions.Count), session);
                _away--;
            }
            Settle();
        }

        /// <summary>
        /// Restarts the server of a persistent world that was made without an address, to test what is saved. Every session ends, and
        /// <see cref="Session"/> is a new one.
        /// </summary>
        /// <param name="crash">Kills the server, so that it has no time to save.</param>
        public void Restart(bool crash = false)
        {
            if (_server == null || !Session.Config.Persistent) throw new InvalidOperationException("a restart needs a persistent world that was made without an address");
            Settle();
            _cast?.CheckFailures();
            _cast?.Dispose();
            _server.Stop(crash);
            _sessions.ForEach(static session => session.HangUp());
            _sessions.Clear();
            _server.Start();
            (_address, _referee, _restarted) = (_server.WebSocketAddress, null, true);
            if (_cast != null) _cast = new Cast(_address);
            Session = Join("test");
        }

        private void AwaitAbsence(Session session)
        {
            var waited = Stopwatch.StartNew();
            while (session.State == SessionStatus.Connected || Leaks.Inspect(Stepper).Owners.Any(owner => owner.OwnerId == session.OwnerId && !owner.Away))
            {
                if (waited.Elapsed > LeaveTimeout) throw Failure("the server has not noticed that the connection was cut");
                Thread.Sleep(Poll);
            }
        }
    }
}
