package answer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/frametide/frametide/cmd/frametide/internal/display"
	"github.com/frametide/frametide/cmd/frametide/internal/taskfile"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const mostLineBytes = 2 << 20

type callLine struct {
	Call      uint64  `json:"call"`
	Method    string  `json:"method"`
	Value     any     `json:"value,omitempty"`
	Data      *[]byte `json:"data,omitempty"`
	Sender    *sender `json:"sender,omitempty"`
	Cancelled bool    `json:"cancelled,omitempty"`
}

type sender struct {
	OwnerID uint64 `json:"ownerId"`
	Player  string `json:"player,omitempty"`
	Admin   bool   `json:"admin"`
}

// formatCall returns the line for a call, or for its cancellation.
func formatCall(method string, call *pb.IncomingCall) (string, error) {
	line := callLine{Call: call.GetCall(), Method: method, Cancelled: call.GetCancelled()}
	if from := call.GetSender(); from != nil {
		line.Sender = &sender{from.GetOwnerId(), from.GetPlayer(), from.GetAdmin()}
	}
	switch kind := call.GetValue().GetKind().(type) {
	case *pb.Value_Flag:
		line.Value = kind.Flag
	case *pb.Value_Number:
		line.Value = kind.Number
	case *pb.Value_Text:
		line.Value = kind.Text
	case *pb.Value_Json:
		line.Value = json.RawMessage(kind.Json)
	case *pb.Value_Data:
		line.Data = new(append([]byte{}, kind.Data...)) // A nil slice would be null.
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(line); err != nil {
		return "", err
	}
	return display.JSONLine(text.Bytes())
}

// replyLine is one line from the script. A bad one has a problem, and still has its reply's call if that can be made out.
type replyLine struct {
	number  int
	reply   *pb.Reply
	problem error
}

// readReplies yields each line that is not blank, until the input ends or yield returns false.
func readReplies(input io.Reader, yield func(replyLine) bool) error {
	// Windows PowerShell writes UTF-16, or UTF-8 with a byte-order mark.
	reader := bufio.NewReaderSize(transform.NewReader(input, unicode.BOMOverride(encoding.Nop.NewDecoder())), mostLineBytes)
	for number := 1; ; number++ {
		text, err := reader.ReadSlice('\n')
		line := replyLine{number: number}
		if errors.Is(err, bufio.ErrBufferFull) {
			line.problem = fmt.Errorf("it is over %d MiB", mostLineBytes>>20)
		} else if len(bytes.TrimSpace(text)) > 0 {
			line.reply, line.problem = parseReply(text)
		}
		if line.problem != nil && line.reply.GetCall() == 0 {
			line.reply = &pb.Reply{Call: leadingCall(text)}
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice('\n')
		}
		if line.reply != nil && !yield(line) || errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the replies: %w", err)
		}
	}
}

var leadingCallSyntax = regexp.MustCompile(`^\s*\{\s*"call"\s*:\s*"?(\d+)(?:\.0)?"?\s*[,}]`)

// leadingCall returns the call with which a line begins, whatever is wrong with the rest, or else 0.
func leadingCall(text []byte) uint64 {
	found := leadingCallSyntax.FindSubmatch(text)
	if found == nil {
		return 0
	}
	call, _ := strconv.ParseUint(string(found[1]), 10, 64) // Too large a number is no open call either.
	return call
}

// echoedFields are those of a call's line, which a script may leave in its reply.
var echoedFields = []string{"method", "sender", "cancelled"}

func parseReply(text []byte) (*pb.Reply, error) {
	fields, err := parseFields(text)
	if err != nil {
		return nil, err
	}
	reply := &pb.Reply{}
	// The contract's JSON has such numbers in quotes, and a language with only floats may add ".0".
	reply.Call, err = strconv.ParseUint(strings.TrimSuffix(strings.Trim(string(fields["call"]), `"`), ".0"), 10, 64)
	if err != nil || reply.Call == 0 {
		return nil, errors.New(`it needs "call", with the number of the call that it answers`)
	}
	for name, field := range fields {
		if name == "call" || slices.Contains(echoedFields, name) {
			continue
		}
		answered := reply.Result != nil
		if err := setResult(reply, name, field); err != nil {
			return reply, err
		}
		if answered && string(field) != "null" {
			return reply, errors.New(`give only one of "value", "data" and "error"`)
		}
	}
	return reply, nil
}

// setResult takes one field of a reply. A null leaves it out.
func setResult(reply *pb.Reply, name string, field json.RawMessage) error {
	switch name {
	case "value":
		value, err := taskfile.ParseValue(field)
		if mistake, ok := errors.AsType[*taskfile.Error](err); ok {
			return errors.New(mistake.Problem)
		}
		if value != nil {
			reply.Result = &pb.Reply_Value{Value: value}
		}
		return err
	case "data":
		var data []byte
		if field[0] == '[' || json.Unmarshal(field, &data) != nil {
			return errors.New(`"data" takes base64, in quotes`)
		}
		if data != nil {
			reply.Result = &pb.Reply_Value{Value: &pb.Value{Kind: &pb.Value_Data{Data: data}}}
		}
	case "error":
		var message *string
		if json.Unmarshal(field, &message) != nil {
			return errors.New(`"error" takes a message, in quotes`)
		}
		if message != nil {
			reply.Result = &pb.Reply_Error{Error: *message}
		}
	default:
		return fmt.Errorf("a reply has no field %.60q; its fields are call, value, data and error", name)
	}
	return nil
}

// parseFields splits an object by its keys. Unmarshal would take the last of two equal keys, and mend bad UTF-8, without a word.
func parseFields(text []byte) (map[string]json.RawMessage, error) {
	const form = `write each reply as one line, such as {"call":1,"value":5}`
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8 text")
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("it is not JSON (%w); %s", err, form)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	opening, err := decoder.Token()
	if err != nil || opening != json.Delim('{') {
		return nil, errors.New("it is not an object; " + form)
	}
	fields := map[string]json.RawMessage{}
	for decoder.More() {
		var field json.RawMessage
		key, err := decoder.Token()
		if err = errors.Join(err, decoder.Decode(&field)); err != nil {
			return nil, err
		}
		name := fmt.Sprint(key)
		if fields[name] != nil {
			return nil, fmt.Errorf("it has %.60q twice", name)
		}
		fields[name] = field
	}
	return fields, nil
}
