using System;

namespace Frametide
{
    /// <summary>One step of an <see cref="FrameTask.Edit(Fill[])"/>.</summary>
    public readonly struct Fill
    {
        private readonly Int3 _low, _high;
        private readonly Cube _cube;
        private readonly Cube? _expected;

        private Fill(Int3 low, Int3 high, Cube cube, Cube? expected) => (_low, _high, _cube, _expected) = (low, high, cube, expected);

        /// <summary>Sets the cube at a position.</summary>
        public static Fill At(Int3 position, Cube cube) => Box(position, position, cube);

        /// <summary>Sets every cube from the low corner to the high one, inclusive.</summary>
        public static Fill Box(Int3 low, Int3 high, Cube cube) => new(low, high, cube, null);

        /// <summary>
        /// Makes the whole edit fail with <see cref="Reason.Condition"/> unless every cube that the fill covers is this, so that two
        /// players cannot dig the same ore. It throws if the fill expects another cube already.
        /// </summary>
        public Fill Expect(Cube cube) => (_expected ?? cube) == cube ? new(_low, _high, _cube, cube)
            : throw new InvalidOperationException("a fill expects one cube; to accept either of two, use a Fallback of two edits");

        /// <summary>Returns the fill as the contract's JSON.</summary>
        public override string ToString() => JsonPrinter.Print(Encode());

        internal Wire.Fill Encode() => new() { Min = _low.Encode(), Max = _high == _low ? null : _high.Encode(), Cube = _cube.Bits, Expect = _expected?.Bits };
    }
}
