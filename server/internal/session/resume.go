package session

import (
	"fmt"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/wire"
)

// resume makes c the connection of the session that a Hello names. If that session has finished, it
// tells the client so, and leaves c without one.
func (h Host) resume(c *connection, header wire.Header) error {
	hello := header.Hello
	identityOf(c.ctx).set(hello.GetWorld(), 0, hello.GetClientName())
	if header.IsCounted() {
		return ending.BadRequest.Errorf("a resume's first request has only the hello; send the rest after the Welcome")
	}
	what, err := h.readToken(c, hello)
	if err != nil {
		return err
	}
	// Whoever has a token has received the first Welcome.
	holder, received := access.HolderOf(c.ctx), max(hello.GetResume().GetReceived(), 1)
	g, ended := h.Resumable.find(what.session)
	if g != nil {
		if !g.holder.Is(holder) {
			return anotherPlayers()
		}
		attached, err := g.attach(c, what.generation, received)
		if attached {
			c.greetAgain()
		}
		if attached || err != nil {
			return err
		}
		select {
		case <-g.session.ended:
		case <-c.ctx.Done():
			return ending.OfContext(c.ctx)
		}
		_, ended = h.Resumable.find(what.session)
	}
	switch {
	case ended == nil:
		return ending.ResumeFailed.Errorf("the session ended too long ago for the server to say why")
	case !ended.holder.Is(holder):
		return anotherPlayers()
	case ended.final != nil || received < ended.lastSequence:
		return ending.ResumeFailed.Errorf("the session has ended: %s", ended.cause())
	case received > max(ended.lastSequence, 1):
		return ending.ResumeFailed.Errorf("hello.resume.received is %d, but the last response sent was %d", received, ended.lastSequence)
	}
	// The client has missed only the status OK.
	last, err := wire.AppendWelcome(nil, &pb.Welcome{
		OwnerId: ended.owner, World: ended.world, Requests: ended.requests, ResumeToken: hello.GetResume().GetToken(),
	})
	if err != nil {
		return ending.Internal.Errorf("the Welcome cannot be sent: %v", err)
	}
	return c.stream.Send(last)
}

// readToken returns what a resume token says, or the error that sends its client to the world's server.
func (h Host) readToken(c *connection, hello *pb.Hello) (what ticket, _ error) {
	if err := access.Require(c.ctx, access.Player); err != nil {
		return what, err
	}
	if err := h.Worlds.CheckName("hello.world", hello.GetWorld()); err != nil {
		return what, err
	}
	tokens, token := &h.Resumable.tokens, hello.GetResume().GetToken()
	if !tokens.isOurs(token) {
		if err := h.Worlds.Locate(c.ctx, hello.GetWorld()); err != nil {
			return what, err
		}
		return what, ending.ResumeFailed.Errorf(
			"this server did not give out the resume token: it has restarted, the world has moved here from another, or the token is wrong")
	}
	what, valid := tokens.verify(token)
	if !valid {
		return what, ending.ResumeFailed.Errorf("the resume token is wrong")
	}
	return what, nil
}

func anotherPlayers() error {
	return ending.Denied.Errorf("the session is another player's; resume it as the player, or with the token, that joined")
}

// greetAgain gives a connection that has been attached its Welcome.
func (c *connection) greetAgain() {
	s := c.session
	welcome := c.welcome(s.member.ID())
	welcome.Requests = s.intake.count()
	data, err := wire.AppendWelcome(nil, welcome)
	if err != nil {
		s.stop(s.unsendable(err))
	}
	c.writer.change(func() { c.writer.welcome = data })
	who := identityOf(c.ctx)
	who.set(welcome.GetWorld(), welcome.GetOwnerId(), s.hello.GetClientName())
	who.resumed = true
	s.host.Env.Metrics.Resumes.Inc()
}

// cause says why the session ended.
func (r *record) cause() string {
	switch {
	case r.final == nil:
		return "its client left"
	case ending.IsAny(r.final):
		return fmt.Sprintf("%s (%s)", ending.MessageOf(r.final), ending.ReasonOf(r.final))
	default:
		return ending.MessageOf(r.final)
	}
}
