package wire

import (
	"github.com/frametide/frametide/kernel"
	"github.com/frametide/frametide/kernel/assets"
	"github.com/frametide/frametide/kernel/chunks"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// ChunkCodec is the Codec of the chunk driver.
type ChunkCodec struct {
	Driver *chunks.Driver
	// Scenes is the folder that load_scene reads, or nil.
	Scenes *assets.Folder
}

// Task implements Codec.
func (c ChunkCodec) Task(spec *pb.TaskSpec) (task kernel.Task, known bool) {
	switch k := spec.GetKind().(type) {
	case *pb.TaskSpec_LoadChunks:
		load := k.LoadChunks
		task = c.Driver.Load(chunks.Pos(point(load.GetCenter())), load.GetRadius(), enum[chunks.Content](int32(load.GetContent())))
	case *pb.TaskSpec_View:
		task = c.Driver.View(chunks.View{
			Position: vec3(k.View.GetPosition()), Radius: k.View.GetRadius(), FarRadius: k.View.GetFarRadius(),
			Content: enum[chunks.Content](int32(k.View.GetContent())),
		})
	case *pb.TaskSpec_MoveView:
		move := chunks.Move{ID: k.MoveView.GetId(), Radius: k.MoveView.Radius, FarRadius: k.MoveView.FarRadius}
		if position := k.MoveView.GetPosition(); position != nil {
			move.Position = new(vec3(position))
		}
		task = c.Driver.MoveView(move)
	case *pb.TaskSpec_Edit:
		task = c.Driver.Edit(fills(k.Edit.GetFills())...)
	case *pb.TaskSpec_GetCube:
		task = c.Driver.GetCube(point(k.GetCube))
	case *pb.TaskSpec_Raycast:
		task = c.Driver.Raycast(vec3(k.Raycast.GetFrom()), vec3(k.Raycast.GetTo()))
	case *pb.TaskSpec_GetMaterials:
		task = c.Driver.ListMaterials()
	case *pb.TaskSpec_LoadScene:
		task = c.Driver.LoadScene(c.Scenes.File(k.LoadScene.GetPath()), point(k.LoadScene.GetOrigin()))
	default:
		return task, false
	}
	return task, true
}

// AppendBulk implements Codec.
func (ChunkCodec) AppendBulk(b []byte, event kernel.Event) (_ []byte, known bool) {
	chunk, known := event.Body.(*chunks.Chunk)
	if !known {
		return b, false
	}
	b, outer := open(b, responseEvents)
	b, inner := open(appendStamp(b, event), 5)
	return seal(seal(appendChunk(b, chunk), inner), outer), true
}

// AppendDetail implements Codec.
func (ChunkCodec) AppendDetail(b []byte, detail kernel.Detail) (_ []byte, known bool) {
	switch detail := detail.(type) {
	case chunks.MaterialList:
		return appendMaterialList(b, detail), true
	case chunks.Hit:
		return appendHit(b, 13, detail), true
	case chunks.Damaged:
		return appendFlag(b, 12, true), true
	}
	return b, false
}

// Describe implements Codec.
func (ChunkCodec) Describe(report *pb.Report, gauges map[string]uint64) {
	report.ResidentChunks, report.PinnedChunks = gauges[chunks.ResidentChunks], gauges[chunks.PinnedChunks]
	report.CacheBytes = gauges[chunks.CacheBytes]
	report.HeldBytes += gauges[chunks.UnsavedBytes]
}

func point(p *pb.Int3) chunks.Point { return chunks.Point{X: p.GetX(), Y: p.GetY(), Z: p.GetZ()} }

func vec3(v *pb.Vec3) chunks.Vec3 { return chunks.Vec3{X: v.GetX(), Y: v.GetY(), Z: v.GetZ()} }

func fills(messages []*pb.Fill) []chunks.Fill {
	all := make([]chunks.Fill, len(messages))
	for i, f := range messages {
		all[i] = chunks.Fill{Min: point(f.GetMin()), Max: point(f.GetMin()), Cube: f.GetCube(), Expect: f.Expect}
		if f.GetMax() != nil {
			all[i].Max = point(f.GetMax())
		}
	}
	return all
}

func appendChunk(b []byte, c *chunks.Chunk) []byte {
	b = appendVarint(b, 1, c.ID)
	b = appendVarint(b, 2, c.Generation)
	b = appendInt3(b, 3, chunks.Point(c.Position))
	b = appendFlag(b, 4, c.Merged)
	b = appendVarint(b, 5, c.Revision)
	if c.Palette != nil {
		b = appendCubes(b, 6, c)
	}
	if c.HasMesh {
		b = appendBytes(b, 7, c.Mesh)
	}
	return appendFlag(appendFlag(appendFlag(b, 8, c.Dropped), 9, c.More), 10, c.Continued)
}

func appendCubes(b []byte, number byte, c *chunks.Chunk) []byte {
	b, cubes := open(b, number)
	b, palette := open(b, 1)
	for _, cube := range c.Palette {
		b = appendRawVarint(b, uint64(cube))
	}
	b = seal(b, palette)
	if len(c.Indices) > 0 {
		b = appendBytes(b, 2, c.Indices)
	}
	return seal(b, cubes)
}

func appendHit(b []byte, number byte, hit chunks.Hit) []byte {
	b, start := open(b, number)
	b = appendVarint(appendInt3(b, 1, hit.Position), 2, uint64(hit.Material))
	return seal(appendVec3(appendVec3(b, 3, hit.Point), 4, hit.Normal), start)
}

func appendInt3(b []byte, number byte, p chunks.Point) []byte {
	b, start := open(b, number)
	return seal(appendSigned(appendSigned(appendSigned(b, 1, p.X), 2, p.Y), 3, p.Z), start)
}

func appendVec3(b []byte, number byte, v chunks.Vec3) []byte {
	b, start := open(b, number)
	for i, c := range [...]float64{v.X, v.Y, v.Z} {
		if c != 0 {
			b = appendDouble(b, byte(i+1), c)
		}
	}
	return seal(b, start)
}
