using Frametide.Wire;

namespace Frametide
{
    public sealed partial class FrameTask
    {
        /// <summary>
        /// Hands a task to the world, so that it outlives the session, and succeeds at once. Only an admin may. The task can deliver
        /// nothing and name no handle, since no session has it.
        /// </summary>
        /// <param name="task">What the world is to run.</param>
        /// <param name="key">The world runs one task for a key, and a second fails with <see cref="Reason.Duplicate"/>. By default a new key.</param>
        /// <param name="replace">Cancels the task that has the key, and takes its place.</param>
        /// <param name="saved">In a persistent world, the task goes on after a restart, from where it was.</param>
        public static FrameTask Spawn(FrameTask task, string? key = null, bool replace = false, bool saved = false)
        {
            Traits traits = default;
            traits.Adopt(Require.NotNull(task, nameof(task)).Traits, marked: false);
            (traits.SpawnsCall, traits.Marked, traits.HasView) = (traits.HasCall, false, false);
            return new FrameTask(new TaskSpec { Spawn = new Spawn { Task = Part.Unmarked(task), Key = key ?? "", Replace = replace, Saved = saved } }, traits);
        }

        /// <summary>Cancels the world's task that was spawned under a key. Its value is 1, or 0 if there was none. Only an admin may.</summary>
        public static FrameTask CancelSpawned(string key) => new(new TaskSpec { Cancel = new Cancel { Spawned = Require.NotNull(key, nameof(key)) } });
    }
}
