using System;
using static Frametide.Collisions.Vectors;

namespace Frametide.Collisions
{
    /// <summary>
    /// One move of a box. Its corner, size and motion are rounded to a grid, and it only ever moves along an axis or a diagonal. So every
    /// sum is exact, anywhere in the world, and no error builds up that could sink the box or catch it on a seam.
    /// </summary>
    internal struct BoxMover
    {
        private const double Grid = 1.0 / (1 << 16), MaxSize = 16, MaxMotion = 256;

        // How far a box goes along one axis before the others have their turn, and how far it is pushed to get it out of a prism.
        private const double MaxStep = 0.25, MaxPush = 1;

        private static readonly double[] Signs = { 0, 1, -1 };

        private CubeReader _cubes;
        private BoxResult _box;

        private BoxMover(CubeReader cubes, Vec3 min, Vec3 size) => (_cubes, _box) = (cubes, new BoxResult { Min = min, Size = size });

        public static BoxResult Move(CubeReader cubes, Vec3 min, Vec3 size, Vec3 motion)
        {
            CheckRange(min, -WorldEdge, WorldEdge, nameof(min));
            CheckRange(size, Grid, MaxSize, nameof(size));
            CheckRange(motion, -MaxMotion, MaxMotion, nameof(motion));
            var mover = new BoxMover(cubes, NearestOnGrid(min), NearestOnGrid(size));
            bool free = mover.PushOut();
            if (!free) return mover._box;
            mover.Travel(NearestOnGrid(motion));
            mover.FindGround();
            return mover._box;
        }

        private static Vec3 NearestOnGrid(Vec3 v) => new(DownToGrid(v.X + Grid / 2), DownToGrid(v.Y + Grid / 2), DownToGrid(v.Z + Grid / 2));

        private static double DownToGrid(double x) => Math.Floor(x / Grid) * Grid;

        /// <summary>Returns the axis that a normal has and a direction lacks.</summary>
        private static int NewAxis(Vec3 direction, Vec3 normal)
        {
            for (int axis = 0; axis < Axes; axis++)
            {
                if (direction[axis] == 0 && normal[axis] != 0) return axis;
            }
            return NoAxis;
        }

        private readonly Vec3 Moved(Vec3 direction, double distance) =>
            new(_box.Min.X + direction.X * distance, _box.Min.Y + direction.Y * distance, _box.Min.Z + direction.Z * distance);

        private Contact Sweep(Vec3 direction, double distance) => new BoxSweep(_box.Min, _box.Size, direction).Run(ref _cubes, distance);

        /// <summary>Returns the highest obstacle that would be within the box at a corner. One that only touches it is not.</summary>
        private Obstacle OverlapAt(Vec3 min) => new BoxSweep(min, _box.Size, default).Run(ref _cubes, 1).Obstacle;

        /// <summary>Frees a box that begins in a prism, such as after an edit or a round trip through float. Returns whether it may move.</summary>
        private bool PushOut()
        {
            var within = OverlapAt(_box.Min);
            if (within == Obstacle.Nothing) return true;
            _box.Missing = within == Obstacle.MissingCube;
            if (_box.Missing) return false;
            for (double distance = Grid; distance <= MaxPush; distance *= 2)
            {
                for (int i = 1; i < 27; i++)
                {
                    var pushed = Moved(new Vec3(Signs[i / 3 % 3], Signs[i / 9], Signs[i % 3]), distance);
                    if (OverlapAt(pushed) != Obstacle.Nothing) continue;
                    _box.Min = pushed;
                    return true;
                }
            }
            _box.Stuck = true;
            return false;
        }

        private void Travel(Vec3 motion)
        {
            double steps = Math.Ceiling(Math.Max(Math.Abs(motion.X), Math.Max(Math.Abs(motion.Y), Math.Abs(motion.Z))) / MaxStep);
            Vec3 done = default;
            for (double i = 1; i <= steps; i++)
            {
                var due = new Vec3(DownToGrid(motion.X * i / steps), DownToGrid(motion.Y * i / steps), DownToGrid(motion.Z * i / steps));
                Slide(AxisY, Math.Max(due.Y - done.Y, 0));
                double level = _box.Min.Y;
                Slide(AxisX, due.X - done.X);
                Slide(AxisZ, due.Z - done.Z);
                // Taking back the climb keeps the box from flying off the top of a slope.
                double climbed = Math.Max(_box.Min.Y - level, 0);
                Slide(AxisY, Math.Min(due.Y - done.Y, 0) - climbed);
                done = due;
            }
        }

        /// <summary>Moves the box along an axis. Each cut that it meets adds an axis to its direction, so it turns at most twice.</summary>
        private void Slide(int axis, double amount)
        {
            var direction = Along(axis, Sign(amount));
            double distance = Math.Abs(amount);
            bool falling = direction.Y < 0;
            for (int turns = 0; distance > 0; turns++)
            {
                var contact = Sweep(direction, distance);
                double gone = DownToGrid(contact.Distance);
                _box.Min = Moved(direction, gone);
                distance -= gone;
                _box.Missing |= contact.Obstacle == Obstacle.MissingCube;
                if (contact.Obstacle is Obstacle.Nothing or Obstacle.MissingCube || falling) return;
                // After a turn the box can meet an edge head-on, whose normal may be that of a hidden face.
                if (turns == 0 && contact.Normal.Y == 0) _box.Wall = Unit(contact.Normal);
                if (turns == 0 && contact.Normal.Y < 0) _box.Ceiling = Unit(contact.Normal);
                int turn = NewAxis(direction, contact.Normal);
                if (turn == NoAxis) return;
                direction = direction.With(turn, contact.Normal[turn]);
                if (contact.Normal.Y <= 0) distance = DownToGrid(distance / 2);
            }
        }

        private void FindGround()
        {
            var contact = Sweep(Along(AxisY, -1), Grid);
            _box.Missing |= contact.Obstacle == Obstacle.MissingCube;
            if (contact.Obstacle is Obstacle.CutFace or Obstacle.SideFace) _box.Ground = Unit(contact.Normal);
        }
    }
}
