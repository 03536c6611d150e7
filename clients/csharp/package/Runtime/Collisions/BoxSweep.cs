using System;
using static Frametide.Collisions.Vectors;

namespace Frametide.Collisions
{
    /// <summary>What stops a box. Of two at the same distance the higher counts, and of two equal ones the first by y, then z, then x.</summary>
    internal enum Obstacle
    {
        Nothing,
        CutFace,
        MissingCube,
        SideFace,
    }

    /// <summary>How far a box can go, and what is there. The normal's components are -1, 0 or 1.</summary>
    internal readonly struct Contact
    {
        public Contact(double distance, Obstacle obstacle, Vec3 normal) => (Distance, Obstacle, Normal) = (distance, obstacle, normal);

        public double Distance { get; }

        public Obstacle Obstacle { get; }

        public Vec3 Normal { get; }
    }

    /// <summary>A box and a direction, whose components are -1, 0 or 1.</summary>
    internal readonly struct BoxSweep
    {
        private readonly Vec3 _min, _size, _direction;

        public BoxSweep(Vec3 min, Vec3 size, Vec3 direction) => (_min, _size, _direction) = (min, size, direction);

        /// <summary>Returns the first contact of the box as it moves by direction * distance.</summary>
        public Contact Run(ref CubeReader cubes, double distance)
        {
            var low = new Int3(Low(AxisX, distance), Low(AxisY, distance), Low(AxisZ, distance));
            var end = new Int3(End(AxisX, distance), End(AxisY, distance), End(AxisZ, distance));
            var first = new Contact(distance, Obstacle.Nothing, default);
            for (int y = low.Y; y < end.Y; y++)
            {
                for (int z = low.Z; z < end.Z; z++)
                {
                    for (int x = low.X; x < end.X; x++)
                    {
                        var contact = Meet(ref cubes, new Int3(x, y, z));
                        if (contact.Obstacle == Obstacle.Nothing || contact.Distance >= distance) continue;
                        if (contact.Distance < first.Distance || (contact.Distance == first.Distance && contact.Obstacle > first.Obstacle)) first = contact;
                    }
                }
            }
            return first;
        }

        private int Low(int axis, double distance) => (int)Math.Floor(_min[axis] + Math.Min(_direction[axis] * distance, 0));

        private int End(int axis, double distance) => (int)Math.Ceiling(_min[axis] + _size[axis] + Math.Max(_direction[axis] * distance, 0));

        /// <summary>
        /// Returns the contact with the solid part of one cube, however far ahead. The two overlap while the box reaches within each of the
        /// cube's six sides, and within its cut.
        /// </summary>
        private Contact Meet(ref CubeReader cubes, Int3 cell)
        {
            bool found = cubes.TryGet(cell, out var cube);
            bool firstSolid = !found || !cubes.Materials.IsPassable(cube.Material), secondSolid = !found || !cubes.Materials.IsPassable(cube.SecondMaterial);
            if (!firstSolid && !secondSolid) return default;
            var enter = new Contact(double.NegativeInfinity, Obstacle.SideFace, default);
            double leave = double.PositiveInfinity;
            // The cut comes first so that it wins a tie: at the foot of a slope the box meets the slope.
            if (firstSolid != secondSolid) Clip(firstSolid ? Plane.Of(cube.Cut) : Plane.Of(cube.Cut).Flipped(), Obstacle.CutFace, cell, ref enter, ref leave);
            for (int axis = 0; axis < Axes; axis++)
            {
                Clip(new Plane(Along(axis, -1), 0), Obstacle.SideFace, cell, ref enter, ref leave);
                Clip(new Plane(Along(axis, 1), 1), Obstacle.SideFace, cell, ref enter, ref leave);
            }
            if (leave <= Math.Max(enter.Distance, 0)) return default;
            return found ? enter : new Contact(enter.Distance, Obstacle.MissingCube, enter.Normal);
        }

        /// <summary>Narrows the stretch of the box's way, from enter to leave, to where the box reaches within a plane.</summary>
        private void Clip(Plane plane, Obstacle face, Int3 cell, ref Contact enter, ref double leave)
        {
            double gap = plane.Side(_min, cell), closing = -Dot(plane.Normal, _direction);
            for (int axis = 0; axis < Axes; axis++) gap += Math.Min(plane.Normal[axis], 0) * _size[axis];
            if (closing > 0 && gap / closing > enter.Distance) enter = new Contact(gap / closing, face, plane.Normal);
            else if (closing < 0) leave = Math.Min(leave, gap / closing);
            else if (closing == 0 && gap >= 0) leave = 0;
        }
    }
}
