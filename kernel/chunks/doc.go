// Package chunks is the kernel.Driver of a streamed voxel world: endless terrain in chunks
// of 16 cubes a side, which owners load, view and edit together. docs/chunks.md has the
// rules.
//
// An [Engine] holds what the worlds of a process share. For each world:
//
//  1. Make a [Driver] with [Engine.NewDriver], and put it in the world's kernel.Config.
//  2. Submit the tasks that its methods return, such as [Driver.View]. Their events have a
//     [*Chunk] as their body.
//  3. Close the world, then the driver, and last the engine.
//
// The world's goroutine owns all of a driver's state, and only keeps books. Reading,
// generating, meshing, planning, editing and saving happen on other goroutines, which are
// handed immutable inputs and hand back immutable results. Their time, and the memory of each
// task, are charged to the owner's kernel.Account.
package chunks
