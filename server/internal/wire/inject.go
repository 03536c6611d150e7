package wire

import (
	"fmt"

	"github.com/frametide/frametide/kernel"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// inject refuses what could never hit a task, since a test would then pass without its fault.
func inject(i *pb.Inject) kernel.Task {
	switch kind := i.GetKind(); kind {
	case "load_asset", "load_scene", "call":
	case "load_chunks", "view", "raycast", "edit":
		if i.GetPrefix() != "" {
			return invalid("inject.prefix", "must be empty, since a task of kind "+kind+" has no path or method")
		}
	default:
		return invalid("inject.kind", fmt.Sprintf("is %.64q; it must be load_chunks, view, load_asset, load_scene, raycast, edit or call", kind))
	}
	return kernel.Inject(kernel.Fault{Kind: i.GetKind(), Prefix: i.GetPrefix(), DelayFrames: i.GetDelayFrames(), Fail: i.GetFail(), Count: i.GetCount()})
}
