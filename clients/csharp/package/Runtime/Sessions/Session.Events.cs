using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Frametide.Wire;

namespace Frametide
{
    // Applies events, under the gate. Chunks, and the events that must not overtake them, wait in a lane for the pump's budget.
    public sealed partial class Session
    {
        private readonly Queue<Waiting> _lane = new();
        private (SessionResponse? Response, int Bytes) _current;
        private int _nextEvent;

        // Sequences of responses: the latest that was handed out, the latest with chunks or assets, and the latest acknowledged.
        private ulong _handled, _lastBulk, _acked;

        /// <summary>The feeds of chunks and assets that a loop is reading. What nobody reads is acknowledged at once, or it would stall every load.</summary>
        internal List<Feed> Pacing { get; } = new();

        internal void OfferAck()
        {
            if (DueAck() != 0) WakeWriter();
        }

        private ulong DueAck()
        {
            // A lockstep world has no window, and an ack could come out of turn.
            if (_acked >= _lastBulk || Turns != null) return 0;
            ulong due = _lane.Count == 0 ? _handled : Math.Min(_handled, _lane.Peek().Sequence - 1);
            foreach (var feed in Pacing) due = Math.Min(due, feed.OldestSequence - 1 ?? due);
            return due > _acked ? due : 0;
        }

        private ulong TakeAck()
        {
            ulong due = DueAck();
            _acked = Math.Max(_acked, due);
            return due;
        }

        /// <summary>Does one small piece of a pump's work, if there is any.</summary>
        private bool TryAdvance()
        {
            if (Error != null) return false;
            if (_cause != null) (_budget, _responsesLeft) = (Budget.Unlimited, _inbox.Count);
            if (_lane.Count != 0 && !_budget.IsExhausted)
            {
                AdvanceLane();
            }
            else if (_current.Response is { } response)
            {
                if (_nextEvent < response.Events.Count)
                {
                    Sort(response.Events[_nextEvent++], response.Sequence);
                    return true;
                }
                Release(_current.Bytes);
                (_handled, _current) = (response.Sequence, default);
            }
            else if (_responsesLeft > 0)
            {
                _responsesLeft--;
                (_current, _nextEvent) = (_inbox.Dequeue(), 0);
                _now = _current.Response!.Now ?? _now;
                if (IsManual) _clock.Observe(_now);
                if (Turns != null && _current.Response.Events.Count != 0) Turns.IsOpen = true;
            }
            else if (_cause != null)
            {
                End(_cause);
            }
            else
            {
                return false;
            }
            return true;
        }

        private void DiscardEvents()
        {
            _inbox.Clear();
            _lane.Clear();
            (_current, _responsesLeft) = (default, 0);
        }

        private void End(SessionException cause)
        {
            Error = cause;
            foreach (var handle in _roots.Values.OrderBy(handle => handle.Id).ToArray())
            {
                handle.Finish(new Result(handle.LastWords ?? new Completion { Name = handle.Name }, cause.Copy()));
            }
            FailPings(cause);
            SetState(SessionStatus.Closed);
            Post(_ => Ended?.Invoke(cause), this);
        }

        private void Sort(TaskEvent e, ulong sequence)
        {
            if (e.Chunk != null || e.AssetData != null) _lastBulk = sequence;
            ulong id = e.Completion?.Id ?? e.Progress?.Id ?? e.Chunk?.Id ?? e.AssetData?.Id ?? e.Changes?.Id ?? e.Call?.Id ?? e.Signals?.Id ?? 0;
            Part? part = null;
            if (!_roots.TryGetValue(id, out var root) && !_parts.TryGetValue(id, out part))
            {
                if (id == 0 && e.Completion is { } forgotten) ReportForgotten(forgotten, e);
                return;
            }
            var waiting = new Waiting(root ?? part!.Root, part, e, sequence);
            if (e.Chunk != null && !TryAssemble(ref waiting)) return;
            if (!waiting.Root.FollowsChunks)
            {
                Apply(waiting);
                return;
            }
            if (e.Completion != null && part != null && waiting.Root.Keeps) waiting.Root.Feeds.DropPieces(id);
            _lane.Enqueue(waiting);
            _unpumpedBytes += waiting.Bytes;
        }

        private void ReportForgotten(Completion completion, TaskEvent e)
        {
            // A Follow may cross the end of its view on the wire.
            if (completion is { Name: View.FollowName, Reason: Reason.NotFound }) return;
            bool recovered = Replies.TryRecover(this, completion);
            if (recovered) return;
            if (new Result(completion, e).Error is { } error) PostError(error);
        }

        private static bool TryAssemble(ref Waiting waiting)
        {
            var root = waiting.Root;
            try
            {
                if (root.Keeps) waiting.Run = root.Feeds.Assemble(waiting.Event.Chunk!, waiting.Spec.Name, ofView: waiting.Spec.View != null);
            }
            catch (InvalidDataException error)
            {
                root.Cancel();
                root.Abandon(Result.Of(root.Name, error));
            }
            return waiting.Run != null;
        }

        private void AdvanceLane()
        {
            var next = _lane.Peek();
            if (!next.Root.IsCompleted)
            {
                var (made, destroyed) = next.Run == null ? default : next.Root.ViewOf(next.Spec.Id)?.Cost(next.Run) ?? (next.Run[0].IsWork ? 1 : 0, 0);
                if (!_budget.TrySpend(made, destroyed)) return;
                Apply(next);
            }
            Release(_lane.Dequeue().Bytes);
        }

        private static void Apply(Waiting waiting)
        {
            var (root, spec, e) = (waiting.Root, waiting.Spec, waiting.Event);
            if (e.Completion is { } completion)
            {
                Complete(waiting, completion);
            }
            else if (e.Progress is { } progress)
            {
                root.Report(spec.Id, new TaskProgress(spec.Name, e.Frame, progress.Done, progress.Total));
            }
            else if (waiting.Run is { } run)
            {
                if (spec.View != null) root.ViewOf(spec.Id)?.Apply(run);
                else root.Feeds.Chunks.Push(run[0], run[0].Bytes, waiting.Sequence);
            }
            else if (root.Keeps && e.AssetData is { } data)
            {
                root.Feeds.Assets.Push(new AssetPiece(spec.Name, spec.LoadAsset?.Path ?? "", data), Feed.ItemBytes + data.Data.Length, waiting.Sequence);
            }
            else if (root.Keeps && e.Changes is { } changes)
            {
                root.Feeds.Add(changes, spec.Name, e.Frame);
            }
            else if (root.Keeps && e.Signals is { } signals)
            {
                root.Feeds.Add(signals, spec.Name, e.Frame);
            }
            else if (e.Call is { } call)
            {
                root.Dispatcher?.Deliver(call);
            }
        }

        private static void Complete(Waiting waiting, Completion completion)
        {
            var root = waiting.Root;
            if (waiting.Part is { } part)
            {
                root.ViewOf(part.Spec.Id)?.End(new Result(completion, waiting.Event));
                if (root.Keeps && part.Index is { } index) root.Feeds.Add(waiting.Event, index);
            }
            else if (completion.Reason is Reason.OwnerLeft or Reason.WorldClosed)
            {
                // The session's status follows. That is the cause to throw: a cancellation is too easily swallowed.
                root.LastWords = completion;
            }
            else
            {
                root.Finish(new Result(completion, waiting.Event));
            }
        }

        /// <summary>An event, and whom it is for.</summary>
        private struct Waiting
        {
            public Waiting(TaskHandle root, Part? part, TaskEvent e, ulong sequence) => (Root, Part, Event, Sequence, Run) = (root, part, e, sequence, null);

            public TaskHandle Root { get; }

            public Part? Part { get; }

            public TaskEvent Event { get; }

            public ulong Sequence { get; }

            /// <summary>The chunks that the event completes.</summary>
            public Chunk[]? Run { get; set; }

            public TaskSpec Spec => Part?.Spec ?? Root.Spec;

            public int Bytes => Run?.Sum(static chunk => chunk.Bytes)
                ?? Feed.ItemBytes + (Event.AssetData?.Data.Length ?? Event.Signals?.SignalsField.Sum(Feeds.BytesOf) ?? 0);
        }
    }
}
