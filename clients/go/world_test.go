package frametide

import (
	"reflect"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

func TestAReportHasWhatIsUsed(t *testing.T) {
	got := decodeReport(&pb.Report{
		HeldBytes: 1 << 40, WorkerTime: durationpb.New(time.Minute), CacheBytes: 3,
		Owners: []*pb.OwnerReport{{HeldBytes: 4, WorkerTime: durationpb.New(time.Second), WaitingFor: "paused"}},
	})
	owner := got.Owners[0]
	used := []any{got.HeldBytes, got.WorkerTime, got.CacheBytes, owner.HeldBytes, owner.WorkerTime, owner.WaitingFor}
	if want := []any{uint64(1 << 40), time.Minute, uint64(3), uint64(4), time.Second, "paused"}; !reflect.DeepEqual(used, want) {
		t.Errorf("got %v, want %v", used, want)
	}
}
