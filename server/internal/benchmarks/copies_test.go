package benchmarks_test

import (
	"fmt"
	"testing"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// BenchmarkCopy copies a real-time world with 10,000 edited chunks and 10,000 variables. The baseline is
// building it, with all its tasks sent at once. The gap is the longest between two of the source's frames.
func BenchmarkCopy(b *testing.B) {
	const side, copies = 100, 10
	for b.Loop() {
		p := start(b, "frametide")
		builder := p.connect(b.Context())
		var requests []*pb.SessionRequest
		for x := range int32(side) {
			request := &pb.SessionRequest{}
			for z := range int32(side) {
				cube := &pb.Int3{X: 16 * x, Z: 16 * z}
				request.Tasks = append(request.Tasks,
					&pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Edit{Edit: &pb.Edit{Fills: []*pb.Fill{{Min: cube, Cube: 7}}}}},
					&pb.TaskSpec{Forget: true, Kind: &pb.TaskSpec_Add{Add: &pb.AddVariable{Variable: fmt.Sprint(x, "/", z), Amount: 1}}})
			}
			requests = append(requests, request)
		}
		began := time.Now()
		for _, request := range requests {
			check(b, builder.Send(request))
		}
		p.await(builder, `edit {fills {cube: 7}}`) // An owner's edits end in order.
		built := time.Since(began)

		var copying time.Duration
		gaps := p.gapsDuring(func() {
			for range copies {
				began := time.Now()
				_, leave, err := p.greet(b.Context(), &pb.Hello{From: "default", Create: &pb.WorldConfig{Manual: true}})
				check(b, err)
				copying += time.Since(began) / copies
				leave()
				time.Sleep(50 * time.Millisecond)
			}
		})
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(copying.Seconds()*1000, "copy-ms")
		b.ReportMetric(float64(copying)/float64(built), "copy/build")
		b.ReportMetric(gaps.milliseconds(1), "longest-gap-ms")
	}
}
