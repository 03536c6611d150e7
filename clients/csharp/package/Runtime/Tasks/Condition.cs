using System;

namespace Frametide
{
    /// <summary>One test of one variable: a second throws, unless it only tightens a bound. It is immutable. Make one with <see cref="FrameTask.Var"/>.</summary>
    public sealed partial class Condition : IEquatable<Condition>
    {
        internal Condition(Wire.Condition encoded) => Encoded = encoded;

        internal Wire.Condition Encoded { get; }

        /// <summary>Tests instead that the variable has this kind and content.</summary>
        public Condition EqualTo(Value value) => Testing(new Wire.Condition { EqualTo = value.Encoded ?? new Wire.Value() });

        /// <summary>Tests instead that the variable is a number, and this or more.</summary>
        public Condition AtLeast(double number) => Testing(new Wire.Condition { AtLeast = number });

        /// <summary>Throws for an integer that a double would round.</summary>
        public Condition AtLeast(long number) => AtLeast(Numbers.Exact(number, nameof(number)));

        /// <inheritdoc cref="AtLeast(long)"/>
        public Condition AtLeast(ulong number) => AtLeast(Numbers.Exact(number, nameof(number)));

        /// <summary>Tests instead that the variable is a number, and this or less.</summary>
        public Condition AtMost(double number) => Testing(new Wire.Condition { AtMost = number });

        /// <summary>Throws for an integer that a double would round.</summary>
        public Condition AtMost(long number) => AtMost(Numbers.Exact(number, nameof(number)));

        /// <inheritdoc cref="AtMost(long)"/>
        public Condition AtMost(ulong number) => AtMost(Numbers.Exact(number, nameof(number)));

        /// <summary>Holds when this does not.</summary>
        public Condition Not() => new(Encoded.Negated());

        /// <inheritdoc/>
        public bool Equals(Condition? other) => other != null && Wire.ProtoWriter.AreEqual(Encoded, other.Encoded);

        /// <inheritdoc/>
        public override bool Equals(object? obj) => Equals(obj as Condition);

        /// <inheritdoc/>
        public override int GetHashCode() => Wire.ProtoWriter.Hash(Encoded);

        /// <summary>Returns the condition as the contract's JSON.</summary>
        public override string ToString() => JsonPrinter.Print(Encoded);

        private Condition Testing(Wire.Condition test)
        {
            // A tighter bound holds only when the earlier one does, so nothing is lost by replacing that.
            bool tightens = !Encoded.Negate && (test.AtLeast >= Encoded.AtLeast || test.AtMost <= Encoded.AtMost);
            if (Encoded.TestCase != Wire.Condition.TestOneof.None && !tightens)
            {
                string variable = $"Var(\"{Encoded.Variable}\")";
                throw new InvalidOperationException($"a condition has one test; for a range, use Sequence(Check({variable}.AtLeast(low)), Check({variable}.AtMost(high)))");
            }
            (test.Variable, test.Negate) = (Encoded.Variable, Encoded.Negate);
            return new Condition(test);
        }
    }
}
