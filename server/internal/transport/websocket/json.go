package websocket

import (
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/limits"
)

const (
	// envelopeObjects is room for the request itself and its hello, which the session does not count.
	envelopeObjects = 16
	// objectsPerLevel leaves a tree that is a little too deep to the kernel, which fails only that task.
	objectsPerLevel = 8
	// An edit is a task and its operand, and a fill has two corners.
	objectsPerEdit, objectsPerFill = 2, 3
)

// requestFromJSON encodes a SessionRequest, which it builds only if it is within the limits.
func requestFromJSON(text []byte, inForce *limits.Limits) ([]byte, error) {
	switch objects, depth := measureJSON(text); {
	case objects > inForce.RequestMessages+envelopeObjects:
		return nil, ending.OverLimit.Errorf("the request holds too many messages; the limit is %d (max-request-messages), of which each JSON object is one, so %d fills fit",
			inForce.RequestMessages, max(inForce.RequestMessages-objectsPerEdit, 0)/objectsPerFill)
	case depth > objectsPerLevel*inForce.Kernel.TreeDepth+envelopeObjects:
		return nil, ending.OverLimit.Errorf("the request is nested too deep; the limit of a tree is %d (max-tree-depth)", inForce.Kernel.TreeDepth)
	}
	var request pb.SessionRequest
	if err := protojson.Unmarshal(text, &request); err != nil {
		return nil, ending.BadRequest.Errorf("the request cannot be read as JSON: %.300s", err)
	}
	return proto.Marshal(&request)
}

// measureJSON counts the objects of a text, and how deep they go.
func measureJSON(text []byte) (objects, deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{':
			objects, depth = objects+1, depth+1
			deepest = max(deepest, depth)
		case c == '}':
			depth--
		}
	}
	return objects, deepest
}

func responseToJSON(encoded []byte) ([]byte, error) {
	var response pb.SessionResponse
	if err := proto.Unmarshal(encoded, &response); err != nil {
		return nil, err
	}
	return protojson.Marshal(&response)
}
