using System;
using System.Collections.Generic;
using Frametide.Wire;

namespace Frametide
{
    /// <summary>
    /// The time scales of a session's scopes, as far as roots set or hold them. It cannot know when a task inside a tree runs, or when a
    /// forgotten hold ends. The session's gate guards it.
    /// </summary>
    internal sealed class ScopeScales
    {
        private const double MaxScale = 100;

        // Each scope's factors other than 1: its holds by their roots' ids, and under 0 the scale that was set.
        private readonly Dictionary<string, Dictionary<ulong, double>> _factors = new();
        private readonly Action<string, double> _changed;

        public ScopeScales(Action<string, double> changed) => _changed = changed;

        public double Of(string scope)
        {
            if (_factors.Count == 0 || !_factors.TryGetValue(scope, out var factors)) return 1;
            double scale = 1;
            foreach (double factor in factors.Values) scale *= factor;
            return Math.Min(scale, MaxScale);
        }

        public void OnSent(TaskSpec root)
        {
            if (root.SetTimeScale is not { Scope: { } scope } change || (change.Hold && root.Id == 0)) return;
            double scale = (double?)change.Scale ?? 1;
            if (scale is >= 0 and <= MaxScale) Set(scope, change.Hold ? root.Id : 0, scale);
        }

        public void OnEnded(TaskSpec root)
        {
            if (root.SetTimeScale is { Scope: { } scope, Hold: true }) Set(scope, root.Id, 1);
        }

        private void Set(string scope, ulong id, double factor)
        {
            double before = Of(scope);
            if (!_factors.TryGetValue(scope, out var factors)) _factors[scope] = factors = new Dictionary<ulong, double>();
            if (factor == 1) factors.Remove(id);
            else factors[id] = factor;
            if (factors.Count == 0) _factors.Remove(scope);
            if (Of(scope) != before) _changed(scope, Of(scope));
        }
    }
}
