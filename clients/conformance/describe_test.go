package conformance_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/frametide/frametide/internal/face"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// describe writes events as the case's expected lines are written.
func (c *testCase) describe(events []*pb.TaskEvent) []string {
	var lines []string
	for _, event := range events {
		if c.ignoreProgress && event.GetProgress() != nil {
			continue
		}
		frame, timing := strconv.FormatUint(event.Frame, 10), "-"
		if c.ignoreFrames {
			frame = "*"
		}
		if event.Timing != pb.Timing_TIMING_UNSPECIFIED {
			timing = strings.TrimPrefix(event.Timing.String(), "TIMING_")
		}
		lines = append(lines, frame+" "+timing+" "+describeKind(event))
	}
	return lines
}

func describeKind(event *pb.TaskEvent) string {
	switch kind := event.Kind.(type) {
	case *pb.TaskEvent_Completion:
		return fmt.Sprintf("#%d %s", kind.Completion.Id, describeCompletion(kind.Completion))
	case *pb.TaskEvent_Progress:
		return fmt.Sprintf("#%d progress %d/%d", kind.Progress.Id, kind.Progress.Done, kind.Progress.Total)
	case *pb.TaskEvent_Changes:
		return fmt.Sprintf("#%d changes {%s}", kind.Changes.Id, list(kind.Changes.Variables, func(v *pb.Variable) string {
			return strconv.Quote(v.Name) + ": " + cmp.Or(describeValue(v.Value), "null")
		}))
	case *pb.TaskEvent_Chunk:
		return fmt.Sprintf("#%d chunk %s", kind.Chunk.Id, describeChunk(kind.Chunk))
	case *pb.TaskEvent_Call:
		return fmt.Sprintf("#%d call %d %s", kind.Call.Id, kind.Call.Call, describeCall(kind.Call))
	case *pb.TaskEvent_Signals:
		return fmt.Sprintf("#%d signals %s", kind.Signals.Id, describeSignals(kind.Signals.Signals))
	}
	return event.String()
}

func describeCall(c *pb.IncomingCall) string {
	if c.Cancelled {
		return "cancelled"
	}
	return describeMessage(c.Sender, c.Value)
}

func describeSignals(signals []*pb.Signal) string {
	texts := make([]string, len(signals))
	for i, signal := range signals {
		texts[i] = strconv.Quote(signal.Topic) + " " + describeMessage(signal.Sender, signal.Value)
	}
	return strings.Join(texts, "; ")
}

// describeMessage writes what a call and a signal have in common.
func describeMessage(sender *pb.Sender, v *pb.Value) string {
	text := fmt.Sprintf("from %d", sender.GetOwnerId())
	if sender.GetAdmin() {
		text += " admin"
	}
	if value := describeValue(v); value != "" {
		text += " value=" + value
	}
	return text
}

func describeChunk(c *pb.Chunk) string {
	text := fmt.Sprintf("%d,%d,%d", c.Position.GetX(), c.Position.GetY(), c.Position.GetZ())
	add := func(has bool, format string, args ...any) {
		if has {
			text += " " + fmt.Sprintf(format, args...)
		}
	}
	add(c.Merged, "merged")
	add(c.Generation != 0, "generation=%d", c.Generation)
	add(c.Revision != 0, "revision=%d", c.Revision)
	add(c.Cubes != nil, "palette=[%s]", list(c.Cubes.GetPalette(), func(cube uint32) string { return fmt.Sprint(cube) }))
	add(c.Mesh != nil, "faces=%d", len(c.Mesh)/face.Size)
	add(c.Dropped, "dropped")
	add(c.Continued, "continued")
	add(c.More, "more")
	return text
}

func describeCompletion(c *pb.Completion) string {
	text := strings.ToLower(strings.TrimPrefix(c.Outcome.String(), "OUTCOME_"))
	if c.Reason != pb.Reason_REASON_UNSPECIFIED {
		text += " " + strings.TrimPrefix(c.Reason.String(), "REASON_")
	}
	if c.Index != nil {
		text += fmt.Sprintf(" index=%d", *c.Index)
	}
	if value := describeValue(c.Value); value != "" {
		text += " value=" + value
	}
	if len(c.Results) > 0 {
		text += " results=[" + list(c.Results, describeCompletion) + "]"
	}
	if c.Revision != 0 {
		text += fmt.Sprintf(" revision=%d", c.Revision)
	}
	if c.Report != nil {
		text += fmt.Sprintf(" live=%d", c.Report.LiveTasks)
	}
	return text
}

// describeValue returns "" for no value.
func describeValue(v *pb.Value) string {
	switch kind := v.GetKind().(type) {
	case *pb.Value_Flag:
		return strconv.FormatBool(kind.Flag)
	case *pb.Value_Number:
		return strconv.FormatFloat(kind.Number, 'f', -1, 64)
	case *pb.Value_Text:
		return strconv.Quote(kind.Text)
	case *pb.Value_Data:
		return strconv.Quote(base64.StdEncoding.EncodeToString(kind.Data))
	case *pb.Value_Json:
		return "json(" + kind.Json + ")"
	}
	return ""
}

func list[T any](items []T, describe func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return strings.Join(texts, ", ")
}
