using System;
using System.Collections.Generic;
using System.Threading;

namespace Frametide
{
    /// <summary>The base of this library's exceptions, but for <see cref="FrameTaskCanceledException"/>.</summary>
    public abstract class FrametideException : Exception
    {
        private protected FrametideException(string message, Exception? cause = null) : base(message, cause) { }
    }

    /// <summary>A task failed. Filter by reason: <c>catch (FrameTaskFailedException e) when (e.Reason == Reason.Timeout)</c>.</summary>
    public sealed class FrameTaskFailedException : FrametideException
    {
        internal FrameTaskFailedException(Result result) : base(result.Explain("failed")) => Result = result;

        /// <summary>Why it failed.</summary>
        public Reason Reason => Result.Reason;

        /// <summary>With <see cref="Reason.Storage"/>: a stored record is damaged, so trying again cannot help.</summary>
        public bool Damaged => Result.Damaged;

        /// <summary>All that is known of its end.</summary>
        public Result Result { get; }
    }

    /// <summary>A task was cancelled, by its token or scope or in the kernel.</summary>
    public sealed class FrameTaskCanceledException : OperationCanceledException
    {
        internal FrameTaskCanceledException(Result result, CancellationToken cause) : base(result.Explain("was cancelled"), cause) => Result = result;

        /// <summary>Why it was cancelled.</summary>
        public Reason Reason => Result.Reason;

        /// <summary>All that is known of its end.</summary>
        public Result Result { get; }
    }

    /// <summary>A handle's unread deliveries outgrew <see cref="SessionOptions.BacklogBytes"/>, and were discarded. Its task goes on.</summary>
    public sealed class BacklogOverflowException : FrametideException
    {
        internal BacklogOverflowException() : base("unread deliveries outgrew SessionOptions.BacklogBytes, and were discarded") { }
    }

    /// <summary>A session ended, or the server refused a session or an <see cref="Admin"/>'s call.</summary>
    public sealed class SessionException : FrametideException
    {
        /// <summary>Makes one, as a transport does when its connection fails.</summary>
        public SessionException(EndReason reason, string message, Exception? cause = null) : base($"{message} ({reason})", cause) => Reason = reason;

        private SessionException(Wire.SessionEnd end, EndReason reason) : base($"{end.Message} ({(reason == EndReason.Other ? end.Reason : reason.ToString())})") =>
            (Reason, StatusCode, Metadata) = (reason, end.Code, end.Metadata);

        /// <summary>Why.</summary>
        public EndReason Reason { get; }

        /// <summary>The gRPC status code, or null if the server gave none.</summary>
        public int? StatusCode { get; }

        /// <summary>That of the server's ErrorInfo.</summary>
        public IReadOnlyDictionary<string, string> Metadata { get; } = new Dictionary<string, string>();

        internal static SessionException Of(Wire.SessionEnd end) => end.Code == 0 ? Ended() : new(end, end.Reason switch
        {
            "" => EndReason.Disconnected,
            "UNKNOWN_WORLD" => EndReason.UnknownWorld,
            "OTHER_CONFIG" => EndReason.OtherConfig,
            "SLOW_READER" => EndReason.SlowReader,
            "KICKED" => EndReason.Kicked,
            "WORLD_DELETED" => EndReason.WorldDeleted,
            "SHUTDOWN" => EndReason.Shutdown,
            "WORLD_FAILED" => EndReason.WorldFailed,
            "BAD_REQUEST" => EndReason.BadRequest,
            "LIMIT" => EndReason.Limit,
            "UNAUTHENTICATED" => EndReason.Unauthenticated,
            "TOKEN_REVOKED" => EndReason.TokenRevoked,
            "DENIED" => EndReason.Denied,
            "RATE_LIMITED" => EndReason.RateLimited,
            "WORLD_ELSEWHERE" => EndReason.WorldElsewhere,
            "WORLD_EXISTS" => EndReason.WorldExists,
            "UNKNOWN_OWNER" => EndReason.UnknownOwner,
            "WRONG_STATE" => EndReason.WrongState,
            "STORAGE" => EndReason.Storage,
            "CLUSTER" => EndReason.Cluster,
            "INTERNAL" => EndReason.Internal,
            "RESUME_FAILED" => EndReason.ResumeFailed,
            "REPLACED" => EndReason.Replaced,
            "WORLD_FULL" => EndReason.WorldFull,
            "ISSUER_UNAVAILABLE" => EndReason.IssuerUnavailable,
            _ => EndReason.Other,
        });

        /// <summary>Each task gets its own, since every rethrow lengthens an exception's stack trace.</summary>
        internal SessionException Copy() => (SessionException)MemberwiseClone();

        internal static SessionException Disposed() => new(EndReason.Closed, "the session was disposed");

        internal static SessionException Ended() => new(EndReason.Disconnected, "the server ended the stream");

        internal static SessionException Silent(TimeSpan silence, Exception? cause = null) =>
            new(EndReason.Disconnected, $"the server has been silent for {silence.TotalSeconds} s", cause);

        /// <summary>Interprets what a transport threw.</summary>
        internal static SessionException Of(Exception error, Uri address, string hint = "") => error as SessionException
            ?? new(EndReason.Disconnected, $"the connection to {address.GetLeftPart(UriPartial.Authority)} failed: {error.GetBaseException().Message}{hint}", error);
    }
}
