package rpc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc"

	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/await"
	"github.com/frametide/frametide/server/internal/capacity"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/world"
)

const (
	importsAtOnce = 2
	importClient  = "import"
)

type importCall = grpc.BidiStreamingServer[pb.ImportSceneRequest, pb.ImportSceneResponse]

// upload is a scene that a caller has sent.
type upload struct {
	first *pb.ImportSceneRequest
	file  []byte
}

// ImportScene runs a load_scene, of a file that the caller sends, as a session of one task.
func (s *Worlds) ImportScene(call importCall) error {
	ctx, slots := call.Context(), s.imports
	if err := access.Require(ctx, access.Admin); err != nil {
		return err
	}
	if forward.IsMarked(ctx) {
		slots = s.forwardedImports
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
	case <-s.worlds.Closing():
		return ending.ShuttingDown()
	case <-ctx.Done():
		return ending.OfContext(ctx)
	}
	// The file is no world's until it is whole, since the world may be another server's.
	uploads := s.host.Env.Capacity.Memory.NewGroup("")
	defer uploads.Close()
	account := uploads.NewAccount(importClient)
	defer account.Close()
	scene, err := s.receive(call, account)
	if err != nil {
		return err
	}
	return forward.Stream(ctx, s.worlds.Closing(), func() error { return s.place(call, scene) },
		func(ctx context.Context, peer *grpc.ClientConn) error { return scene.forward(ctx, peer, call) })
}

func (s *Worlds) receive(call importCall, account *capacity.Account) (scene upload, _ error) {
	limit := s.host.Env.Limits.Chunks.SceneBytes
	for {
		request, err := s.nextPiece(call)
		if errors.Is(err, io.EOF) {
			return scene, nil
		} else if err != nil {
			return scene, err
		}
		if scene.first == nil {
			// Before the upload, which may be long.
			if _, err := s.worlds.Find(call.Context(), request.GetWorld()); err != nil && !ending.WorldElsewhere.Is(err) {
				return scene, err
			}
		}
		size := len(scene.file) + len(request.GetData())
		if size > limit {
			return scene, ending.OverLimit.Errorf("the file has too many bytes; the limit is %d (max-scene-bytes)", limit)
		}
		if size > cap(scene.file) {
			room := min(size+size/2, limit)
			if problem := account.Reserve(room - cap(scene.file)); problem != nil {
				return scene, ending.OverLimit.Errorf("%s", problem.Message)
			}
			scene.file = append(make([]byte, 0, room), scene.file...)
		}
		scene.first, scene.file = cmp.Or(scene.first, request), append(scene.file, request.GetData()...)
	}
}

// nextPiece gives up on a silent caller, who would keep other imports and a shutdown waiting.
func (s *Worlds) nextPiece(call importCall) (*pb.ImportSceneRequest, error) {
	stall := s.host.Env.Limits.Stall
	silent := ending.OverLimit.Errorf("the client sent nothing for %v (max-stall-seconds); half-close after the file's last byte", stall)
	ctx, cancel := context.WithTimeoutCause(call.Context(), stall, silent)
	defer cancel()
	return await.Result(ctx, s.worlds.Closing(), call.Recv)
}

// place runs the scene's task, and passes its progress on.
func (s *Worlds) place(call importCall, scene upload) error {
	ctx, cancel := context.WithCancelCause(call.Context())
	defer cancel(nil)
	send := func(response *pb.ImportSceneResponse) error {
		return unlessStalled(ctx, s.host.Env.Limits.Stall, func() error { return call.Send(response) })
	}
	progress, sent := make(latestProgress, 1), make(chan struct{})
	go func() {
		defer close(sent)
		for p := range progress {
			if ctx.Err() != nil {
				return
			}
			if err := send(&pb.ImportSceneResponse{Done: p.Done, Total: p.Total}); err != nil {
				cancel(err)
			}
		}
	}()
	result, err := succeeded(s.host.RunTask(ctx, &pb.Hello{World: scene.first.GetWorld(), ClientName: importClient}, scene.task, progress.onEvent))
	close(progress)
	<-sent
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return ending.OfContext(ctx)
	}
	return send(&pb.ImportSceneResponse{Cells: uint64(result.Root.Value.Number()), Revision: result.Root.Revision})
}

func (scene upload) task(w *world.World) kernel.Task {
	driver, _ := world.DriverOf[*chunks.Driver](w)
	origin := scene.first.GetOrigin()
	return driver.LoadScene(chunks.SceneData(scene.file), chunks.Point{X: origin.GetX(), Y: origin.GetY(), Z: origin.GetZ()})
}

// latestProgress holds the newest Progress that has not been sent, so the loop never waits for the caller.
type latestProgress chan kernel.Progress

func (l latestProgress) onEvent(event kernel.Event) {
	if progress, ok := event.Body.(*kernel.Progress); ok {
		select {
		case <-l:
		default:
		}
		l <- *progress
	}
}

// forward sends the file on to the server of its world, and that one's answers back.
func (scene upload) forward(ctx context.Context, peer *grpc.ClientConn, call importCall) error {
	onward, err := pb.NewWorldServiceClient(peer).ImportScene(ctx)
	if err != nil {
		return err
	}
	const pieceBytes = 32 << 10
	// If sending fails, receiving says why.
	err = onward.Send(&pb.ImportSceneRequest{World: scene.first.GetWorld(), Origin: scene.first.GetOrigin()})
	for piece := range slices.Chunk(scene.file, pieceBytes) {
		if err == nil {
			err = onward.Send(&pb.ImportSceneRequest{Data: piece})
		}
	}
	_ = onward.CloseSend()
	return forward.Relay(onward.Recv, call.Send)
}
