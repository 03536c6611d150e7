namespace Frametide
{
    /// <summary>Who made a call or emitted a signal. The server fills it in, so it can be trusted.</summary>
    public sealed class Sender
    {
        internal Sender(Wire.Sender? sender) => (OwnerId, Player, Admin) = ((long)(sender?.OwnerId ?? 0), sender?.Player ?? "", sender?.Admin ?? false);

        /// <summary>The sender's <see cref="Session.OwnerId"/>.</summary>
        public long OwnerId { get; }

        /// <summary>The sender's <see cref="Session.Player"/>.</summary>
        public string Player { get; }

        /// <summary>Whether the sender has an admin's rights.</summary>
        public bool Admin { get; }
    }
}
