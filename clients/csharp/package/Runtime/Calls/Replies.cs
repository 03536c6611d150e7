using System;
using System.Globalization;
using System.Text;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// Sends replies as forgotten roots, and answers with an error where a value is refused. A reply's name has its call's number,
    /// so nothing is kept while it is in flight. Everything here needs the session's gate.
    /// </summary>
    internal static class Replies
    {
        private const string ErrorName = "frametide.reply", ValuePrefix = ErrorName + "#";

        public static void Send(Session session, ulong call, Value value)
        {
            var root = new TaskSpec { Name = ValuePrefix + call.ToString(CultureInfo.InvariantCulture), Reply = new Reply { Call = call, Value = value.Encoded } };
            if (session.SendForgotten(root) is { } refusal) SendRefusal(session, call, refusal.Message);
        }

        public static void SendError(Session session, ulong call, string message) =>
            session.SendCleanup(new TaskSpec { Name = ErrorName, Reply = new Reply { Call = call, Error = Clip(message, session.Limits.MessageBytes) } });

        /// <summary>Deals with the failure of a forgotten root if that is a reply, and returns false if it is still to be reported.</summary>
        public static bool TryRecover(Session session, Completion failed)
        {
            if (!failed.Name.StartsWith(ErrorName, StringComparison.Ordinal)) return false;
            // A reply may cross its call's cancellation on the wire.
            if (failed.Reason == Reason.NotFound) return true;
            if (!failed.Name.StartsWith(ValuePrefix, StringComparison.Ordinal) || !ulong.TryParse(failed.Name[ValuePrefix.Length..], out ulong call)) return false;
            SendRefusal(session, call, failed.Message);
            return true;
        }

        private static void SendRefusal(Session session, ulong call, string why) => SendError(session, call, $"the handler's result could not be sent: {why}");

        /// <summary>Cuts between characters, and replaces any half of a surrogate pair.</summary>
        private static string Clip(string message, int maxBytes)
        {
            byte[] bytes = Encoding.UTF8.GetBytes(message);
            int length = Math.Min(bytes.Length, maxBytes);
            while (length < bytes.Length && (bytes[length] & 0xC0) == 0x80) length--;
            return Encoding.UTF8.GetString(bytes, 0, length);
        }
    }
}
