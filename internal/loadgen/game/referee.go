package game

import (
	"context"
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const refereeMethod = "act"

// referee answers each call in a world with its own value, until the match is over.
func (m *match) referee(ctx context.Context, world int, joined func()) {
	const serveID, readyID = 1, 2
	stream, err := m.Dial(ctx)
	if err != nil {
		m.abort(err)
		return
	}
	send(stream, &pb.SessionRequest{Hello: m.hello(world, "referee"), Tasks: []*pb.TaskSpec{
		{Id: serveID, Kind: &pb.TaskSpec_Serve{Serve: &pb.Serve{Method: refereeMethod}}},
		{Id: readyID, Kind: &pb.TaskSpec_Done{Done: &pb.Value{}}},
	}})
	// One request may wait while another is sent, so that reading and sending overlap.
	replies := make(chan *pb.SessionRequest, 1)
	sent := make(chan struct{})
	var sender sync.WaitGroup
	defer sender.Wait()
	defer stream.Close()
	defer close(replies)
	sender.Go(func() {
		defer close(sent)
		m.sendReplies(stream, replies)
	})

	for ready := false; ; {
		events, err := receiveEvents(stream)
		if err != nil {
			m.lose(ready, err)
			return
		}
		request := new(pb.SessionRequest)
		for _, event := range events {
			switch call, c := event.GetCall(), event.GetCompletion(); {
			case call != nil && !call.GetCancelled():
				reply := &pb.Reply{Call: call.GetCall(), Result: &pb.Reply_Value{Value: call.GetValue()}}
				request.Tasks = append(request.Tasks, &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Reply{Reply: reply}})
			case c.GetId() == serveID && c.GetOutcome() == pb.Outcome_OUTCOME_FAILED:
				m.abort(fmt.Errorf("the referee cannot serve: %s", c.GetMessage()))
			case c.GetId() == readyID:
				ready = true
				joined()
			}
		}
		if len(request.Tasks) > 0 {
			select {
			case replies <- request:
			case <-sent:
			}
		}
	}
}

func (m *match) sendReplies(stream Stream, replies <-chan *pb.SessionRequest) {
	for {
		select {
		case request, open := <-replies:
			if !open {
				return
			}
			send(stream, request)
		case <-m.over:
			send(stream, &pb.SessionRequest{Leave: true})
			return
		}
	}
}

func receiveEvents(stream Stream) ([]*pb.TaskEvent, error) {
	encoded, err := stream.Receive()
	if err != nil {
		return nil, err
	}
	var response pb.SessionResponse
	if err := proto.Unmarshal(encoded, &response); err != nil {
		return nil, err
	}
	if response.GetEnd() != nil {
		return nil, errorOf(response.GetEnd())
	}
	return response.GetEvents(), nil
}
