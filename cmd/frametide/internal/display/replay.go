package display

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// ownerLabel begins each line of a replay. The owner is nil for the server itself.
func ownerLabel(owner *kernel.Owner) string {
	if owner == nil {
		return fmt.Sprintf("%-20s ", "server")
	}
	text := fmt.Sprint("owner ", owner.ID())
	if owner.Name() != "" {
		text += " " + word(owner.Name())
	}
	if owner.Player() != "" {
		text += " (player " + word(owner.Player()) + ")"
	}
	return fmt.Sprintf("%-20s ", text)
}

// OwnersEvent is Event, with the owner before each line.
func OwnersEvent(owner *kernel.Owner, event *pb.TaskEvent) string {
	var out strings.Builder
	label := ownerLabel(owner)
	for line := range strings.Lines(Event(event)) {
		out.WriteString(label)
		out.WriteString(line)
	}
	return out.String()
}

// Write returns the line for a write of a variable, whose value is v.
func Write(write kernel.VariableWrite, v *pb.Value) string {
	timing, root := "-", write.Root
	if write.Timing != kernel.BetweenFrames {
		timing = enumName(pb.Timing(write.Timing))
	}
	cause := write.How
	if root.Name != "" {
		cause += ", task " + strconv.Quote(root.Name)
	}
	if root.Key != "" {
		cause += ", key " + word(root.Key)
	}
	return fmt.Sprintf("%sframe %-5d %-12s #%d %s (%s)\n",
		ownerLabel(root.Owner), write.Frame, timing, root.ID, variable(&pb.Variable{Name: write.Name, Value: v}), cause)
}

// jsonOwner and the types below follow protobuf's JSON, in which a 64-bit number is a string.
type jsonOwner struct {
	ID     uint64 `json:"id,string"`
	Name   string `json:"name,omitempty"`
	Player string `json:"player,omitempty"`
}

func jsonOwnerOf(owner *kernel.Owner) *jsonOwner {
	if owner == nil {
		return nil
	}
	return &jsonOwner{owner.ID(), owner.Name(), owner.Player()}
}

// OwnersEventJSON is JSON for an event, with the field "owner" added.
func OwnersEventJSON(owner *kernel.Owner, event *pb.TaskEvent) (string, error) {
	fields, err := protojson.Marshal(event)
	if err != nil {
		return "", err
	}
	who, err := json.Marshal(jsonOwnerOf(owner))
	if err != nil {
		return "", err
	}
	return JSONLine(fmt.Appendf(nil, `{"owner":%s,%s`, who, fields[1:]))
}

type jsonWrite struct {
	Name     string          `json:"name"`
	Value    json.RawMessage `json:"value,omitempty"`
	How      string          `json:"how"`
	RootID   uint64          `json:"rootId,string,omitempty"`
	RootName string          `json:"rootName,omitempty"`
	RootKey  string          `json:"rootKey,omitempty"`
}

// WriteJSON is Write as a line of JSON.
func WriteJSON(write kernel.VariableWrite, v *pb.Value) (_ string, err error) {
	root := write.Root
	line := struct {
		Owner  *jsonOwner `json:"owner,omitempty"`
		Frame  uint64     `json:"frame,string"`
		Timing string     `json:"timing,omitempty"`
		Write  jsonWrite  `json:"write"`
	}{
		Owner: jsonOwnerOf(root.Owner), Frame: write.Frame,
		Write: jsonWrite{Name: write.Name, How: write.How, RootID: root.ID, RootName: root.Name, RootKey: root.Key},
	}
	if write.Timing != kernel.BetweenFrames {
		line.Timing = pb.Timing(write.Timing).String()
	}
	if v != nil {
		line.Write.Value, err = protojson.Marshal(v)
		if err != nil {
			return "", err
		}
	}
	fields, err := json.Marshal(line)
	if err != nil {
		return "", err
	}
	return JSONLine(fields)
}
