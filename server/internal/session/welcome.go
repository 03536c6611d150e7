package session

import (
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/frametide/frametide/internal/version"
	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// welcome is the first thing that a connection is sent.
func (c *connection) welcome(ownerID uint64) *pb.Welcome {
	s, config := c.session, c.session.seat.World.Config()
	// A static player that new rules have ended can still resume, to read its last responses.
	if !s.admin && config.Players != nil {
		config = config.ShownToPlayers()
	}
	welcome := &pb.Welcome{
		OwnerId: ownerID, World: s.seat.World.Name(), Config: config.Proto(), ServerVersion: version.String(),
		Created: s.seat.Created, Limits: s.host.Env.Limits.ByName(), Player: s.player,
	}
	if c.heartbeat > 0 {
		welcome.Heartbeat = durationpb.New(c.heartbeat)
	}
	if g := s.grace; g != nil {
		welcome.Grace = durationpb.New(g.length)
		welcome.ResumeToken = g.table.tokens.sign(ticket{session: g.number, generation: c.generation.Load()})
	}
	return welcome
}
