package session

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
)

// ticket is what a resume token says: which session, and which of the tokens that it has had.
type ticket struct{ session, generation uint64 }

// tokens signs tickets with a key that only this process has. So a token that is spent, or whose session
// is long forgotten, can be told from a wrong one without keeping it.
type tokens struct {
	// issuer begins each token. It is no secret, and tells this process's tokens from another's.
	issuer [8]byte
	key    [32]byte
}

const ticketBytes = 16

func newTokens() (t tokens) {
	_, _ = rand.Read(t.issuer[:]) // It never fails.
	_, _ = rand.Read(t.key[:])
	return t
}

func (t *tokens) sign(what ticket) []byte {
	token := append(make([]byte, 0, len(t.issuer)+ticketBytes+sha256.Size), t.issuer[:]...)
	token = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(token, what.session), what.generation)
	mac := hmac.New(sha256.New, t.key[:])
	mac.Write(token)
	return mac.Sum(token)
}

// isOurs reports whether a token claims to be this process's.
func (t *tokens) isOurs(token []byte) bool { return bytes.HasPrefix(token, t.issuer[:]) }

// verify takes the same time however much of a signature is right.
func (t *tokens) verify(token []byte) (what ticket, valid bool) {
	if len(token) < len(t.issuer)+ticketBytes {
		return what, false
	}
	fields := token[len(t.issuer):]
	what = ticket{session: binary.BigEndian.Uint64(fields), generation: binary.BigEndian.Uint64(fields[8:])}
	return what, hmac.Equal(token, t.sign(what))
}
