namespace Frametide
{
    /// <summary>Why a session ended, or a session or a call was refused.</summary>
    public enum EndReason
    {
        /// <summary>A reason that is newer than this client. The exception's message has it.</summary>
        Other,
        /// <summary>By <see cref="Session.Dispose"/>.</summary>
        Closed,
        /// <summary>The connection failed, or ended with no reason given.</summary>
        Disconnected,
        /// <summary>There is no such world.</summary>
        UnknownWorld,
        /// <summary>The world to create exists with another config.</summary>
        OtherConfig,
        /// <summary>The client did not keep up with its events.</summary>
        SlowReader,
        /// <summary>By <see cref="Admin.DisconnectOwnerAsync"/> or <see cref="Admin.DisconnectPlayerAsync"/>.</summary>
        Kicked,
        /// <summary>By <see cref="Admin.DeleteWorldAsync"/>.</summary>
        WorldDeleted,
        /// <summary>The server is shutting down.</summary>
        Shutdown,
        /// <summary>The world met an internal error.</summary>
        WorldFailed,
        /// <summary>A request was malformed, such as in its <see cref="WorldConfig"/>.</summary>
        BadRequest,
        /// <summary>It goes past one of the server's limits.</summary>
        Limit,
        /// <summary>The token is missing or unknown.</summary>
        Unauthenticated,
        /// <summary>The token was removed, or lost its role.</summary>
        TokenRevoked,
        /// <summary>It needs an admin's token, or the world's rules do not admit the player, or the session is another player's.</summary>
        Denied,
        /// <summary>Too many new sessions or wrong tokens came from this address.</summary>
        RateLimited,
        /// <summary>Another server runs the world.</summary>
        WorldElsewhere,
        /// <summary>From <see cref="Admin.CreateWorldAsync"/>.</summary>
        WorldExists,
        /// <summary>From <see cref="Admin.DisconnectOwnerAsync"/>.</summary>
        UnknownOwner,
        /// <summary>Such as a persistent world on a server that saves nothing.</summary>
        WrongState,
        /// <summary>The world could not be saved, opened or erased.</summary>
        Storage,
        /// <summary>The cluster cannot place or reach the world just now. Try again.</summary>
        Cluster,
        /// <summary>The server met an internal error.</summary>
        Internal,
        /// <summary>The session cannot be resumed, as when its grace has run out or the server has restarted. The message says why.</summary>
        ResumeFailed,
        /// <summary>The player has a newer session in the world.</summary>
        Replaced,
        /// <summary>The world has its <see cref="PlayerRules.MaxPlayers"/>.</summary>
        WorldFull,
        /// <summary>The server cannot fetch the key of a signed token just now. Try again.</summary>
        IssuerUnavailable,
    }
}
