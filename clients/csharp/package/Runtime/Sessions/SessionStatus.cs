namespace Frametide
{
    /// <summary>Whether a session can reach its world.</summary>
    public enum SessionStatus
    {
        /// <summary>As far as it knows, it can.</summary>
        Connected,
        /// <summary>It has a <see cref="SessionOptions.Grace"/>, has lost its connection, and is trying to resume.</summary>
        Reconnecting,
        /// <summary>It has ended.</summary>
        Closed,
    }
}
