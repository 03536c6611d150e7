using System;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>Describes a world. Every property has a default.</summary>
    public sealed class WorldConfig
    {
        // A TimeSpan rounds the default third of a second, and a config that the server gave must match when it is sent back.
        private Duration? _maxDeltaReceived;

        /// <summary>Frames run only when a step asks for them.</summary>
        public bool Manual { get; set; }

        /// <summary>Frames a second, up to 1,000. 0 means 60.</summary>
        public int FrameRate { get; set; }

        /// <summary>Fixed steps a second of scaled time, up to 1,000. 0 means 50.</summary>
        public int FixedRate { get; set; }

        /// <summary>The most that one frame adds to scaled time. By default a third of a second.</summary>
        public TimeSpan? MaxDelta { get; set; }

        /// <summary>What a chunk holds until it is edited. By default hills.</summary>
        public TerrainKind Terrain { get; set; }

        /// <summary>The name of one of the server's generators, in place of <see cref="Terrain"/>, which must then be left unset.</summary>
        public string? Generator { get; set; }

        /// <summary>Added to the terrain's materials, or in place of those with the same ids. They are fixed when the world is made.</summary>
        public MaterialCollection Materials { get; set; } = MaterialCollection.Empty;

        /// <summary>Of the terrain.</summary>
        public ulong Seed { get; set; }

        /// <summary>The config and edited chunks are saved. For more, see <see cref="Saved"/>.</summary>
        public bool Persistent { get; set; }

        /// <summary>How long a world made by a session outlives its last one. By default 30 seconds, or none if it is manual.</summary>
        public TimeSpan? Linger { get; set; }

        /// <summary>For a manual world: its frames wait for clients to finish reacting.</summary>
        public LockstepConfig? Lockstep { get; set; }

        /// <summary>What signed players may do. A world with rules admits only them and admins, and a world without admits no signed player.</summary>
        public PlayerRules? Players { get; set; }

        /// <summary>For a persistent world: the variables that it saves.</summary>
        public SavedState? Saved { get; set; }

        internal static WorldConfig Decode(Wire.WorldConfig? config) => config == null ? new() : new()
        {
            Manual = config.Manual,
            FrameRate = (int)config.FrameRate,
            FixedRate = (int)config.FixedRate,
            MaxDelta = config.MaxDelta?.ToTimeSpan(),
            Terrain = config.Terrain,
            Generator = config.Generator.Length == 0 ? null : config.Generator,
            Materials = MaterialCollection.Decode(config.Materials),
            Seed = config.Seed,
            Persistent = config.Persistent,
            Linger = config.Linger?.ToTimeSpan(),
            Lockstep = config.Lockstep is { } lockstep ? new LockstepConfig { Seed = lockstep.Seed, Patience = lockstep.Patience?.ToTimeSpan() } : null,
            Players = config.Players == null ? null : PlayerRules.Decode(config.Players),
            Saved = config.Saved == null ? null : SavedState.Decode(config.Saved),
            _maxDeltaReceived = config.MaxDelta,
        };

        internal Wire.WorldConfig Encode() => new()
        {
            Manual = Manual,
            FrameRate = Require.NotNegative(FrameRate, nameof(FrameRate)),
            FixedRate = Require.NotNegative(FixedRate, nameof(FixedRate)),
            MaxDelta = MaxDelta == _maxDeltaReceived?.ToTimeSpan() ? _maxDeltaReceived : Encode(MaxDelta),
            Terrain = Terrain,
            Generator = Generator ?? "",
            Materials = Require.NotNull(Materials, nameof(Materials)).Encode(),
            Seed = Seed,
            Persistent = Persistent,
            Linger = Encode(Linger),
            Lockstep = Lockstep == null ? null : new Lockstep { Seed = Lockstep.Seed, Patience = Encode(Lockstep.Patience) },
            Players = Players?.Encode(),
            Saved = Saved?.Encode(),
        };

        internal WorldConfig Copy() => (WorldConfig)MemberwiseClone();

        private static Duration? Encode(TimeSpan? span) => span == null ? null : Duration.Of(span.Value);
    }

    /// <summary>Describes how a lockstep world treats its participants.</summary>
    public sealed class LockstepConfig
    {
        internal static readonly TimeSpan DefaultPatience = TimeSpan.FromSeconds(0.25);

        /// <summary>0 takes participants in the order of their names. Any other seed shuffles them.</summary>
        public ulong Seed { get; set; }

        /// <summary>How long a client waits, in wall time, for code that it woke to await the kernel again. By default a quarter of a second.</summary>
        public TimeSpan? Patience { get; set; }
    }
}
