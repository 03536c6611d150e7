//go:build linux

package benchmarks_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ws "github.com/coder/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

const (
	roomWorld     = "room"
	roomRate      = 20
	roomPrefix    = "pos/"
	positionBytes = 12
)

// BenchmarkRoom has each player, on a connection of its own, write a position 20 times a second and
// watch everyone's, in a world at 20 Hz. An iteration is a second.
func BenchmarkRoom(b *testing.B) {
	binary := findBinary(b)
	for _, players := range []int{50, 200, 400} {
		b.Run(fmt.Sprint(players), func(b *testing.B) {
			b.Run("colyseus", func(b *testing.B) {
				p, updates := startColyseus(b, players)
				measureRoom(b, p, players, updates)
			})
			b.Run("broadcast", func(b *testing.B) {
				p := start(b, "broadcast")
				measureRoom(b, p, players, fillRoom(b, players, p.grpcSeat))
			})
			for _, transport := range []string{"grpc", "websocket"} {
				b.Run(transport, func(b *testing.B) {
					s := serve(b, binary)
					s.createRoom()
					join := map[string]func() seat{"grpc": s.grpcSeat, "websocket": s.webSocketSeat}[transport]
					measureRoom(b, s.process, players, fillRoom(b, players, join))
					b.ReportMetric(s.metric("frametide_paused_owners"), "paused")
				})
			}
		})
	}
}

func (p *process) createRoom() {
	conn, err := p.dial()
	check(p.b, err)
	defer conn.Close()
	_, err = pb.NewWorldServiceClient(conn).CreateWorld(p.b.Context(), &pb.CreateWorldRequest{World: roomWorld, Config: &pb.WorldConfig{FrameRate: roomRate}})
	check(p.b, err)
}

// measureRoom takes a function that counts the updates which all players have had.
func measureRoom(b *testing.B, server *process, players int, updates func() int64) {
	time.Sleep(2 * time.Second) // Node compiles its hot code, and Go's heap settles.
	before, began := updates(), time.Now()
	cpu := server.cpuOf(func() {
		for b.Loop() {
			time.Sleep(time.Second)
		}
	})
	seconds := time.Since(began).Seconds()
	b.ReportMetric(100*cpu.Seconds()/seconds, "%core")
	b.ReportMetric(float64(updates()-before)/seconds/float64(players), "updates/s")
}

// seat is a player's connection. Its messages stay encoded, which leaves the processors to the server.
type seat struct {
	send    func(request []byte) error
	receive func() ([]byte, error)
}

func (p *process) grpcSeat() seat {
	conn, err := grpc.NewClient(p.address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(1<<20))
	check(p.b, err)
	p.b.Cleanup(func() { conn.Close() })
	stream, err := pb.NewKernelServiceClient(conn).Session(p.b.Context())
	check(p.b, err)
	return seat{
		send: func(request []byte) error { return stream.SendMsg(rawMessage(request)) },
		receive: func() ([]byte, error) {
			response := new(emptypb.Empty)
			err := stream.RecvMsg(response)
			return response.ProtoReflect().GetUnknown(), err
		},
	}
}

func rawMessage(encoded []byte) proto.Message {
	message := new(emptypb.Empty)
	message.ProtoReflect().SetUnknown(encoded)
	return message
}

func (s *served) webSocketSeat() seat {
	ctx := s.b.Context()
	conn, _, err := ws.Dial(ctx, "ws://"+s.httpAddress+"/v1/session", &ws.DialOptions{Subprotocols: []string{"frametide.v1.proto"}}) //nolint:bodyclose // The library closes it.
	check(s.b, err)
	s.b.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	var response bytes.Buffer
	return seat{
		send: func(request []byte) error { return conn.Write(ctx, ws.MessageBinary, request) },
		receive: func() ([]byte, error) {
			_, reader, err := conn.Reader(ctx)
			if err == nil {
				response.Reset()
				_, err = response.ReadFrom(reader)
			}
			return response.Bytes(), err
		},
	}
}

// fillRoom starts the players, each at a random moment of the period.
func fillRoom(b *testing.B, players int, join func() seat) (updates func() int64) {
	var count atomic.Int64
	random := rand.New(rand.NewPCG(1, 1))
	for number := range players {
		player := join()
		check(b, player.send(encodeRequest(&pb.Hello{World: roomWorld}, &pb.TaskSpec{Id: 1, Kind: &pb.TaskSpec_Watch{Watch: &pb.Watch{Prefix: roomPrefix}}})))
		go func() {
			for response, err := player.receive(); err == nil; response, err = player.receive() {
				if bytes.Contains(response, []byte(roomPrefix)) {
					count.Add(1)
				}
			}
		}()
		time.AfterFunc(time.Duration(random.Int64N(int64(time.Second/roomRate))), func() { move(player, number) })
	}
	return count.Load
}

// move goes on until the player's connection ends.
func move(player seat, number int) {
	ticker := time.NewTicker(time.Second / roomRate)
	defer ticker.Stop()
	for step := 0; ; step++ {
		position := &pb.Value{Kind: &pb.Value_Data{Data: fmt.Appendf(nil, "%0*d", positionBytes, step)}}
		set := &pb.SetVariable{Variable: fmt.Sprint(roomPrefix, number), Value: position}
		if player.send(encodeRequest(nil, &pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Set{Set: set}})) != nil {
			return
		}
		<-ticker.C
	}
}

func encodeRequest(hello *pb.Hello, task *pb.TaskSpec) []byte {
	encoded, _ := proto.Marshal(&pb.SessionRequest{Hello: hello, Tasks: []*pb.TaskSpec{task}}) // Its text is valid.
	return encoded
}

// roomUpdate is as large as a frame's changes.
func roomUpdate(players int) []byte {
	changes := &pb.Changes{Id: 1}
	for number := range players {
		position := &pb.Value{Kind: &pb.Value_Data{Data: []byte(strings.Repeat("0", positionBytes))}}
		changes.Variables = append(changes.Variables, &pb.Variable{Name: fmt.Sprint(roomPrefix, number), Value: position})
	}
	encoded, _ := proto.Marshal(&pb.SessionResponse{Events: []*pb.TaskEvent{{Kind: &pb.TaskEvent_Changes{Changes: changes}}}}) // Its text is valid.
	return encoded
}
