using System.Collections.Generic;
using System.Linq;

namespace Frametide
{
    /// <summary>
    /// What signed players may do in a world. What is not listed is denied. An entry is a name or, if it ends in a slash, all names that
    /// begin with it. "*" is every name, and {player} stands for the player's id.
    /// </summary>
    public sealed class PlayerRules
    {
        /// <summary>The ids of those who may join. Empty admits any.</summary>
        public List<string> Allowed { get; private set; } = new();

        /// <summary>0 for no limit.</summary>
        public int MaxPlayers { get; set; }

        /// <summary>The variables that they may read.</summary>
        public List<string> Read { get; private set; } = new();

        /// <summary>The variables that they may write.</summary>
        public List<string> Write { get; private set; } = new();

        /// <summary>The topics that they may listen to.</summary>
        public List<string> Listen { get; private set; } = new();

        /// <summary>The topics in which they may emit.</summary>
        public List<string> Emit { get; private set; } = new();

        /// <summary>The methods that they may call.</summary>
        public List<string> Call { get; private set; } = new();

        /// <summary>Whether they may change cubes.</summary>
        public bool Edit { get; set; }

        /// <summary>The server holds a variable for each player, named by this and the id: "here", or "away" during a grace.</summary>
        public string? PresencePrefix { get; set; }

        internal static PlayerRules Decode(Wire.PlayerRules rules) => new()
        {
            Allowed = rules.Allowed.ToList(),
            MaxPlayers = (int)rules.MaxPlayers,
            Read = rules.Read.ToList(),
            Write = rules.Write.ToList(),
            Listen = rules.Listen.ToList(),
            Emit = rules.Emit.ToList(),
            Call = rules.Call.ToList(),
            Edit = rules.Edit,
            PresencePrefix = rules.PresencePrefix.Length == 0 ? null : rules.PresencePrefix,
        };

        internal Wire.PlayerRules Encode() => new()
        {
            Allowed = Require.NoNulls(Allowed, nameof(Allowed)),
            MaxPlayers = Require.NotNegative(MaxPlayers, nameof(MaxPlayers)),
            Read = Require.NoNulls(Read, nameof(Read)),
            Write = Require.NoNulls(Write, nameof(Write)),
            Listen = Require.NoNulls(Listen, nameof(Listen)),
            Emit = Require.NoNulls(Emit, nameof(Emit)),
            Call = Require.NoNulls(Call, nameof(Call)),
            Edit = Edit,
            PresencePrefix = PresencePrefix ?? "",
        };
    }

    /// <summary>What a persistent world saves beside its cubes. With it, the world also keeps its clocks.</summary>
    public sealed class SavedState
    {
        /// <summary>Entries as in <see cref="PlayerRules"/>, without {player}. A held value is never saved.</summary>
        public List<string> Variables { get; private set; } = new();

        internal static SavedState Decode(Wire.Saved saved) => new() { Variables = saved.Variables.ToList() };

        internal Wire.Saved Encode() => new() { Variables = Require.NoNulls(Variables, nameof(Variables)) };
    }
}
