// The members of a Godot 4 node that have the names of tasks, and so hide them from `using static`. None of this runs.
#pragma warning disable CA1716, CA1822

namespace Godot
{
    public class GodotObject
    {
        public object Get(string property) => throw new System.NotSupportedException();
        public void Set(string property, object value) => throw new System.NotSupportedException();
        public object Call(string method, params object[] args) => throw new System.NotSupportedException();
    }

    public class Node : GodotObject { }
}
