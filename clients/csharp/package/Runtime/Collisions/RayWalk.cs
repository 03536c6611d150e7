using System;
using static Frametide.Collisions.Vectors;

namespace Frametide.Collisions
{
    /// <summary>One ray on its way from cube to cube. It is at from + time * delta, for a time from 0 to 1.</summary>
    internal struct RayWalk
    {
        private const int MaxLength = 1 << 16, Air = 0;

        private readonly Vec3 _from, _delta;
        private CubeReader _cubes;
        private Int3 _cell;

        // Whether the last prism was passable, and the normal of the last face through which the ray left the open.
        private bool _inOpen;
        private Vec3 _normal;

        private RayWalk(CubeReader cubes, Vec3 from, Vec3 delta) : this() => (_cubes, _from, _delta) = (cubes, from, delta);

        public static RayResult Cast(CubeReader cubes, Vec3 from, Vec3 to)
        {
            CheckRange(from, -WorldEdge, WorldEdge, nameof(from));
            CheckRange(to, -WorldEdge, WorldEdge, nameof(to));
            var delta = new Vec3(to.X - from.X, to.Y - from.Y, to.Z - from.Z);
            if (Math.Sqrt(Dot(delta, delta)) > MaxLength) throw new ArgumentOutOfRangeException(nameof(to), to, $"a ray is at most {MaxLength} cubes long");
            return new RayWalk(cubes, from, delta).Walk();
        }

        private RayResult Walk()
        {
            _cell = new Int3(StartOf(AxisX), StartOf(AxisY), StartOf(AxisZ));
            double leavesX = TimeToLeave(_cell.X, _from.X, _delta.X), leavesY = TimeToLeave(_cell.Y, _from.Y, _delta.Y), leavesZ = TimeToLeave(_cell.Z, _from.Z, _delta.Z);
            for (var entry = new Crossing(0, NoAxis); ;)
            {
                var exit = new Crossing(1, NoAxis);
                if (leavesX < exit.Time) exit = new Crossing(leavesX, AxisX);
                if (leavesY < exit.Time) exit = new Crossing(leavesY, AxisY);
                if (leavesZ < exit.Time) exit = new Crossing(leavesZ, AxisZ);
                if (!_cubes.TryGet(_cell, out var cube)) return new RayResult(RayOutcome.Missing, new RayHit(_cell, Air, PointAt(entry), default));
                if (cube == Cube.Air)
                {
                    _inOpen = true;
                }
                else
                {
                    int material = CrossCube(cube, entry, exit, out var at);
                    if (material != Air) return new RayResult(RayOutcome.Hit, new RayHit(_cell, material, PointAt(at), Unit(_normal)));
                }
                switch (exit.Axis)
                {
                    case AxisX:
                        _cell = new Int3(_cell.X + Sign(_delta.X), _cell.Y, _cell.Z);
                        leavesX = TimeToLeave(_cell.X, _from.X, _delta.X);
                        break;
                    case AxisY:
                        _cell = new Int3(_cell.X, _cell.Y + Sign(_delta.Y), _cell.Z);
                        leavesY = TimeToLeave(_cell.Y, _from.Y, _delta.Y);
                        break;
                    case AxisZ:
                        _cell = new Int3(_cell.X, _cell.Y, _cell.Z + Sign(_delta.Z));
                        leavesZ = TimeToLeave(_cell.Z, _from.Z, _delta.Z);
                        break;
                    default:
                        return default;
                }
                entry = exit;
            }
        }

        // A ray that starts on a side starts behind it, and crosses it at time 0.
        private readonly int StartOf(int axis) => (int)Math.Clamp(_delta[axis] > 0 ? Math.Ceiling(_from[axis]) - 1 : Math.Floor(_from[axis]), -WorldEdge, WorldEdge - 1);

        // It is worked out afresh for each cube, so that no error adds up along the ray.
        private static double TimeToLeave(int cell, double from, double delta) => delta > 0 ? (cell + 1 - from) / delta : delta < 0 ? (cell - from) / delta : 1;

        /// <summary>Returns the material that the ray hits in its present cube, and when; or air.</summary>
        private int CrossCube(Cube cube, Crossing entry, Crossing exit, out Crossing at)
        {
            at = entry;
            var side = entry.Axis == NoAxis ? default : Along(entry.Axis, -Sign(_delta[entry.Axis]));
            if (cube.Cut == Cut.None) return CrossPrism(cube.Material, side, exit.Time);
            var plane = Plane.Of(cube.Cut);
            double start = plane.Side(_from, _cell), rate = Dot(plane.Normal, _delta);
            bool entersSecond = IsInSecond(plane.Normal, start, rate, entry, leaving: false), leavesSecond = IsInSecond(plane.Normal, start, rate, exit, leaving: true);
            var (before, after) = entersSecond ? (cube.SecondMaterial, cube.Material) : (cube.Material, cube.SecondMaterial);
            if (entersSecond == leavesSecond) return CrossPrism(before, side, exit.Time);
            var middle = new Crossing(rate == 0 ? entry.Time : Math.Min(Math.Max(-start / rate, entry.Time), exit.Time), NoAxis);
            int material = CrossPrism(before, side, middle.Time);
            if (material != Air) return material;
            at = middle;
            return CrossPrism(after, (entersSecond ? plane : plane.Flipped()).Normal, exit.Time);
        }

        /// <summary>Whether the ray is in a cut's second prism as it enters or leaves the cube. Its side of the cut is start + time * rate.</summary>
        private readonly bool IsInSecond(Vec3 normal, double start, double rate, Crossing at, bool leaving)
        {
            // One prism has this whole side of the cube, so rounding cannot open a crack.
            if (at.Axis != NoAxis && normal[at.Axis] != 0) return (normal[at.Axis] * _delta[at.Axis] > 0) == leaving;
            if (rate == 0 && start != 0) return start > 0;
            if (rate != 0 && -start / rate != at.Time) return (-start / rate < at.Time) == (rate > 0);
            // The ray is on the cut. An axis that it crosses earlier has taken it to one side.
            for (int axis = 0; axis < Axes; axis++)
            {
                double lead = normal[axis] * _delta[axis];
                if (lead != 0 && (rate == 0 || axis < at.Axis)) return lead > 0;
            }
            return rate <= 0;
        }

        /// <summary>Takes the ray in through a face of a prism, and on until a time. Returns the material if that is a hit, and otherwise air.</summary>
        private int CrossPrism(int material, Vec3 face, double until)
        {
            if (_cubes.Materials.IsPassable(material))
            {
                _inOpen = true;
                return Air;
            }
            if (_inOpen) (_inOpen, _normal) = (false, face);
            // At time 0 the prism lies behind the start.
            return until == 0 ? Air : material;
        }

        private readonly Vec3 PointAt(Crossing at) => new(CoordinateAt(at, AxisX, _cell.X), CoordinateAt(at, AxisY, _cell.Y), CoordinateAt(at, AxisZ, _cell.Z));

        // It keeps the point within the present cube, and exactly on the side that it crosses.
        private readonly double CoordinateAt(Crossing at, int axis, double low) =>
            axis != at.Axis ? Math.Clamp(_from[axis] + at.Time * _delta[axis], low, low + 1) : _delta[axis] > 0 ? low : low + 1;

        /// <summary>When a ray enters or leaves a cube, and along which axis: none at its own two ends.</summary>
        private readonly struct Crossing
        {
            public Crossing(double time, int axis) => (Time, Axis) = (time, axis);

            public double Time { get; }

            public int Axis { get; }
        }
    }
}
