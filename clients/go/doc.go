// Package frametide is the Go client of the Frametide scheduling kernel.
//
// A [Task] describes work: a wait, an action, a load, or a tree of them. It is
// an immutable value, and building one does nothing. A [Session] runs tasks on
// the frame loop of one world:
//
//	session, err := frametide.Connect(ctx, "127.0.0.1:7700")
//	if err != nil {
//		return err
//	}
//	defer session.Close()
//
//	result, err := session.Run(ctx, frametide.WhenAny(
//		frametide.Delay(5*time.Second),
//		frametide.WaitUntil(frametide.Var("skip")),
//	))
//
// [Session.Run] waits for the result. [Session.Start] returns a [Handle] at
// once, for waiting later and for reading what the task delivers on the way.
// Tasks start in the order of those calls, and are batched automatically.
//
// # Cancelling
//
// A task lives no longer than the context it was started with, nor than its
// session: when either ends, the kernel cancels the task and all below it.
//
// # Lost connections
//
// A session made [WithGrace] resumes by itself, and its tasks and iterators just go
// on. [Session.States] says when it is reconnecting.
//
// # Errors
//
// A task that fails or is cancelled gives a [*TaskError], which matches its
// [Reason] with [errors.Is]. When a session ends, all that is pending on it
// gives a [*SessionError], which matches its [EndReason].
//
// # Deliveries
//
// [Handle.Progress], [Handle.Changes], [Handle.Chunks], [Handle.Assets],
// [Handle.Signals] and [Handle.Each] are iterators. Each yields what has arrived
// since the task started and has not been read yet, and stops when the task
// ends: silently if it succeeded, and otherwise after yielding its error. Leaving
// a loop early leaves the task running, and a later loop goes on from the same
// place.
//
// Reading is optional. What nobody reads delays nothing, and is kept only up
// to a bound: see [WithBacklog].
//
// # Working together
//
// A [Transaction] checks and changes variables and cubes, all or none. [Call]
// asks the session that runs [Session.Serve] for a method, which is how a game's
// rules live in a referee. [Emit] sends a signal to every [Session.Listen].
//
// # The chunk world
//
// [OpenView] keeps a [View] of the cubes and meshes around a moving viewer
// current, [LoadChunks] delivers a box of them once, and [Edit] changes them.
//
// # Content
//
// [LoadAsset] and [LoadScene] load files from the server's asset folder, and
// [Session.OpenAsset] reads one as an [io.Reader].
//
// All types but [Geometry] are safe for concurrent use. Package
// [github.com/frametide/frametide/clients/go/frametidetest] gives tests a
// world whose frames they step themselves.
package frametide
