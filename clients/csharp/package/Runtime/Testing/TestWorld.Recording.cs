namespace Frametide.Testing
{
    public sealed partial class TestWorld
    {
        /// <summary>
        /// Makes a world that starts as a recorded one was at the end of a frame, with its terrain, materials, rates, clocks, variables, cubes
        /// and spawned tasks, but not its owners.
        /// </summary>
        /// <param name="path">Of a file that <c>frametide serve --record</c> wrote, of any size.</param>
        /// <param name="frame">By default the last.</param>
        /// <param name="lockstepSeed">Makes it a lockstep world with this seed, such as that of <see cref="ForEachSeed"/>.</param>
        /// <param name="address">As for the constructor.</param>
        /// <param name="options">As for the constructor.</param>
        public static TestWorld FromRecording(string path, long? frame = null, ulong? lockstepSeed = null, string? address = null, SessionOptions? options = null)
        {
            options = options?.Copy() ?? new SessionOptions();
            options.FromRecording = Recordings.Load(path, frame, TestServer.Program);
            if (lockstepSeed is { } seed)
            {
                options.Create = options.Create?.Copy() ?? new WorldConfig();
                options.Create.Lockstep = new LockstepConfig { Seed = seed, Patience = options.Create.Lockstep?.Patience };
            }
            return new TestWorld(address, options);
        }
    }
}
