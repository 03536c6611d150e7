package wire

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// AssetCodec is the Codec of the asset driver.
type AssetCodec struct{ Driver *assets.Driver }

// Task implements Codec.
func (c AssetCodec) Task(spec *pb.TaskSpec) (task kernel.Task, known bool) {
	k, known := spec.GetKind().(*pb.TaskSpec_LoadAsset)
	if !known {
		return task, false
	}
	return c.Driver.Load(k.LoadAsset.GetPath(), k.LoadAsset.GetOffset()), true
}

// AppendBulk implements Codec. It works its lengths out first, since seal would move the bytes twice.
func (AssetCodec) AppendBulk(b []byte, event kernel.Event) (_ []byte, known bool) {
	data, known := event.Body.(*assets.Data)
	if !known {
		return b, false
	}
	var stampSpace, headSpace [32]byte
	head := appendLength(appendVarint(appendVarint(headSpace[:0], 1, data.ID), 2, data.Offset), 3, len(data.Bytes))
	stamp := appendLength(appendStamp(stampSpace[:0], event), 6, len(head)+len(data.Bytes))
	b = appendLength(b, responseEvents, len(stamp)+len(head)+len(data.Bytes))
	return append(append(append(b, stamp...), head...), data.Bytes...), true
}

// AppendDetail implements Codec.
func (AssetCodec) AppendDetail(b []byte, _ kernel.Detail) (_ []byte, known bool) { return b, false }

// Describe implements Codec.
func (AssetCodec) Describe(*pb.Report, map[string]uint64) {}
