package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
)

// A call from one server to another carries the secret from the callee's record, and the role, the
// address and the player's id of whoever it is for. So no client's token is passed on.
const (
	secretHeader = "frametide-peer"
	roleHeader   = "frametide-role"
	playerHeader = "frametide-player-bin"
	remoteHeader = "frametide-remote-bin"
)

const (
	// A server that does not answer within probeTimeout gets no new world for shunFor.
	probeTimeout = time.Second
	shunFor      = 3 * time.Second
)

// peers is a term's connections to other servers.
type peers struct {
	mu      sync.Mutex
	byLease map[etcd.LeaseID]*peer
	closed  bool
}

type peer struct {
	conn *grpc.ClientConn
	// certificate follows the server's record, which changes when it reloads.
	certificate atomic.Pointer[string]
	// silentAt is when a probe last timed out. Only a placement touches it.
	silentAt time.Time
}

// Dial returns a connection that is closed when the server leaves the cluster, or this one does.
func (s *Server) Dial() (*grpc.ClientConn, error) {
	p, err := s.peer()
	if err != nil {
		return nil, err
	}
	return p.conn, nil
}

func (s *Server) peer() (p *peer, err error) {
	all := &s.seenIn.peers
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.closed {
		return nil, s.seenIn.Err()
	}
	if p = all.byLease[s.lease]; p == nil {
		p = &peer{}
		transport := insecure.NewCredentials()
		if s.Certificate != "" {
			transport = credentials.NewTLS(p.tlsConfig(s.seenIn.member.config.Certificate))
		}
		p.conn, err = grpc.NewClient("dns:///"+s.PeerAddress, grpc.WithTransportCredentials(transport), promptReconnects,
			grpc.WithNoProxy(), grpc.WithDisableServiceConfig(),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))) // The callee's limits hold.
		if err != nil {
			return nil, err
		}
		if all.byLease == nil {
			all.byLease = map[etcd.LeaseID]*peer{}
		}
		all.byLease[s.lease] = p
	}
	p.certificate.Store(&s.Certificate)
	return p, nil
}

// tlsConfig accepts only the certificate that the peer put in etcd. That is stricter than an
// authority, and holds for an address that the certificate does not name.
func (p *peer) tlsConfig(own func() *tls.Certificate) *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		if fingerprint(state.PeerCertificates[0].Raw) != *p.certificate.Load() {
			return errors.New("its certificate is not the one that it has put in etcd")
		}
		return nil
	}}
	if own != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return own(), nil }
	}
	return config
}

func fingerprint(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return hex.EncodeToString(sum[:])
}

func (all *peers) dialled() []etcd.LeaseID {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.byLease))
}

func (all *peers) hangUp(lease etcd.LeaseID) {
	all.mu.Lock()
	p := all.byLease[lease]
	delete(all.byLease, lease)
	all.mu.Unlock()
	_ = p.conn.Close() // It fails only if it is closed already.
}

func (all *peers) close() {
	all.mu.Lock()
	all.closed = true
	all.mu.Unlock()
	for _, lease := range all.dialled() {
		all.hangUp(lease)
	}
}

// answers reports whether a server is fit for a new world. A lease outlasts its server by seconds.
func (s *Server) answers(ctx context.Context) bool {
	p, err := s.peer()
	if err != nil || time.Since(p.silentAt) < shunFor {
		return false
	}
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	health, _ := healthpb.NewHealthClient(p.conn).Check(s.OnBehalf(probe, true), &healthpb.HealthCheckRequest{})
	if probe.Err() != nil && ctx.Err() == nil {
		p.silentAt = time.Now()
	}
	return health.GetStatus() == healthpb.HealthCheckResponse_SERVING
}

// OnBehalf returns the context of a call to s, for a player or an admin.
func (s *Server) OnBehalf(ctx context.Context, player bool) context.Context {
	role := "admin"
	if player {
		role = "player"
	}
	return metadata.AppendToOutgoingContext(ctx, secretHeader, s.Secret, roleHeader, role)
}

// NamePlayer adds a client's HOST:PORT and its signed player's id, where "" is none, to a context of [Server.OnBehalf].
func NamePlayer(ctx context.Context, remote, id string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, remoteHeader, remote, playerHeader, id)
}

// NamedPlayer reads what [NamePlayer] has put in a call. It can be believed only of a PeerForPlayer.
func NamedPlayer(ctx context.Context) (remote, id string) {
	return cmp.Or(metadata.ValueFromIncomingContext(ctx, remoteHeader)...), cmp.Or(metadata.ValueFromIncomingContext(ctx, playerHeader)...)
}

// Caller is who has made a call, as far as the cluster knows.
type Caller int

// The callers.
const (
	// Client is anyone who does not claim to be a server.
	Client Caller = iota
	// Stray has a wrong secret, as a call has that is meant for an earlier server at this address.
	Stray
	PeerForPlayer
	PeerForAdmin
)

// Identify reads what [Server.OnBehalf] has put in a call.
func (m *Member) Identify(ctx context.Context) Caller {
	switch secrets := metadata.ValueFromIncomingContext(ctx, secretHeader); {
	case len(secrets) == 0:
		return Client
	case subtle.ConstantTimeCompare([]byte(secrets[0]), []byte(m.secret)) != 1:
		return Stray
	case slices.Equal(metadata.ValueFromIncomingContext(ctx, roleHeader), []string{"admin"}):
		return PeerForAdmin
	default:
		return PeerForPlayer
	}
}
