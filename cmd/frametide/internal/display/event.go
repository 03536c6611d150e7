package display

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frametide/frametide/cmd/frametide/internal/spelling"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// Event returns the lines for an event, or none if its kind is unknown.
func Event(event *pb.TaskEvent) string {
	var out strings.Builder
	timing := "-"
	if event.GetTiming() != pb.Timing_TIMING_UNSPECIFIED {
		timing = enumName(event.GetTiming())
	}
	line := func(id uint64, text string) {
		fmt.Fprintf(&out, "frame %-5d %-12s #%d %s\n", event.GetFrame(), timing, id, text)
	}
	switch kind := event.GetKind().(type) {
	case *pb.TaskEvent_Completion:
		line(kind.Completion.GetId(), Completion(kind.Completion))
		writeDetails(&out, kind.Completion, "  ")
	case *pb.TaskEvent_Progress:
		text := fmt.Sprint("progress ", kind.Progress.GetDone())
		if total := kind.Progress.GetTotal(); total != 0 {
			text += fmt.Sprint(" of ", total)
		}
		line(kind.Progress.GetId(), text)
	case *pb.TaskEvent_Changes:
		for _, v := range kind.Changes.GetVariables() {
			line(kind.Changes.GetId(), variable(v))
		}
		if len(kind.Changes.GetVariables()) == 0 {
			line(kind.Changes.GetId(), "no variables yet")
		}
	case *pb.TaskEvent_Call:
		line(kind.Call.GetId(), incomingCall(kind.Call))
	case *pb.TaskEvent_Signals:
		for _, s := range kind.Signals.GetSignals() {
			line(kind.Signals.GetId(), "signal "+word(s.GetTopic())+sent(s.GetSender(), s.GetValue()))
		}
	case *pb.TaskEvent_Chunk:
		line(kind.Chunk.GetId(), chunk(kind.Chunk))
	case *pb.TaskEvent_AssetData:
		line(kind.AssetData.GetId(), fmt.Sprintf("%s at offset %d", count(len(kind.AssetData.GetData()), "byte"), kind.AssetData.GetOffset()))
	}
	return out.String()
}

// Completion says how a task ended, in part of a line.
func Completion(c *pb.Completion) string {
	text := enumName(c.GetOutcome())
	if c.GetName() != "" {
		text = Quote(c.GetName()) + " " + text
	}
	if c.GetReason() != pb.Reason_REASON_UNSPECIFIED {
		text += " (" + strings.ReplaceAll(enumName(c.GetReason()), "_", " ") + ")"
	}
	if c.Index != nil {
		text += fmt.Sprint(" index=", c.GetIndex())
	}
	if c.GetValue().GetKind() != nil {
		text += " value=" + value(c.GetValue())
	}
	if c.GetRevision() != 0 {
		text += fmt.Sprint(" revision=", c.GetRevision())
	}
	if hit := c.GetHit(); hit != nil {
		at, point, normal := hit.GetPosition(), hit.GetPoint(), hit.GetNormal()
		text += fmt.Sprintf(" hit=%d,%d,%d material=%d point=%.14g,%.14g,%.14g normal=%.4g,%.4g,%.4g", at.GetX(), at.GetY(), at.GetZ(),
			hit.GetMaterial(), point.GetX(), point.GetY(), point.GetZ(), normal.GetX(), normal.GetY(), normal.GetZ())
	}
	if c.GetMessage() != "" {
		text += ": " + Message(c.GetMessage())
	}
	return text
}

func writeDetails(out *strings.Builder, c *pb.Completion, indent string) {
	for i, result := range c.GetResults() {
		fmt.Fprintf(out, "%s[%d] %s\n", indent, i, Completion(result))
		writeDetails(out, result, indent+"  ")
	}
	for _, m := range materialsOf(c) {
		fmt.Fprintf(out, "%smaterial %s\n", indent, material(m))
	}
	if c.GetReport() != nil {
		for line := range strings.Lines(Report(c.GetReport())) {
			out.WriteString(indent + line)
		}
	}
}

func incomingCall(c *pb.IncomingCall) string {
	if c.GetCancelled() {
		return fmt.Sprint("call ", c.GetCall(), " cancelled")
	}
	return fmt.Sprint("call ", c.GetCall(), sent(c.GetSender(), c.GetValue()))
}

// sent ends the line of a call or a signal.
func sent(sender *pb.Sender, v *pb.Value) string {
	text := fmt.Sprint(" from owner ", sender.GetOwnerId())
	if sender.GetPlayer() != "" {
		text += " (player " + word(sender.GetPlayer()) + ")"
	}
	if sender.GetAdmin() {
		text += " (admin)"
	}
	if v.GetKind() != nil {
		text += " value=" + value(v)
	}
	return text
}

func chunk(c *pb.Chunk) string {
	const faceBytes = 8
	noun, p := "chunk", c.GetPosition()
	if c.GetMerged() {
		noun = "core"
	}
	text := fmt.Sprintf("%s %d,%d,%d", noun, p.GetX(), p.GetY(), p.GetZ())
	if c.GetDropped() {
		return text + " dropped"
	}
	if c.GetCubes() != nil {
		text += fmt.Sprint(" palette=", len(c.GetCubes().GetPalette()))
	}
	if c.Mesh != nil {
		text += fmt.Sprint(" faces=", len(c.GetMesh())/faceBytes)
	}
	if c.GetRevision() != 0 {
		text += fmt.Sprint(" revision=", c.GetRevision())
	}
	return text
}

func variable(v *pb.Variable) string {
	if v.GetValue().GetKind() == nil {
		return word(v.GetName()) + " removed"
	}
	return word(v.GetName()) + " = " + value(v.GetValue())
}

func value(v *pb.Value) string {
	switch kind := v.GetKind().(type) {
	case *pb.Value_Flag:
		return strconv.FormatBool(kind.Flag)
	case *pb.Value_Number:
		return number(kind.Number)
	case *pb.Value_Data:
		return "base64:" + base64.StdEncoding.EncodeToString(kind.Data)
	case *pb.Value_Json:
		line, err := JSONLine([]byte(kind.Json))
		if err != nil {
			return "json:" + Quote(kind.Json)
		}
		return strings.TrimSuffix(line, "\n")
	}
	return Quote(v.GetText())
}

// Bare returns a value for a script: text without quotes, bytes in base64, and nothing for no value.
func Bare(v *pb.Value) string {
	switch kind := v.GetKind().(type) {
	case nil:
		return ""
	case *pb.Value_Text:
		return Escape(kind.Text)
	case *pb.Value_Data:
		return base64.StdEncoding.EncodeToString(kind.Data)
	}
	return value(v)
}

// PlainJSON returns a value as a line of JSON, with bytes in base64 and null for no value.
func PlainJSON(v *pb.Value) (string, error) {
	var plain any
	switch kind := v.GetKind().(type) {
	case *pb.Value_Flag:
		plain = kind.Flag
	case *pb.Value_Number:
		plain = kind.Number
	case *pb.Value_Text:
		plain = kind.Text
	case *pb.Value_Data:
		plain = base64.StdEncoding.EncodeToString(kind.Data)
	case *pb.Value_Json:
		plain = json.RawMessage(kind.Json)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(plain); err != nil {
		return "", err
	}
	return JSONLine(text.Bytes())
}

// number writes a million in digits, where %v would not.
func number(n float64) string {
	if size := math.Abs(n); size >= 1 && size < 1e21 {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return strconv.FormatFloat(n, 'g', -1, 64)
}

func enumName(e protoreflect.Enum) string {
	if known := e.Descriptor().Values().ByNumber(e.Number()); known != nil {
		return spelling.EnumName(known)
	}
	return fmt.Sprint(e.Number())
}

func count[N int | uint32 | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
