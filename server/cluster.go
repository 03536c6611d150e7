package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/tap"

	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/cluster"
	"github.com/frametide/frametide/server/internal/cluster/forward"
	"github.com/frametide/frametide/server/internal/ending"
	"github.com/frametide/frametide/server/internal/session"
)

// The defaults of a [ClusterConfig].
const (
	DefaultLease      = 10 * time.Second
	DefaultEtcdPrefix = "frametide/"
)

// ClusterConfig describes a server's part in a cluster. Etcd, Postgres and Advertise are required.
type ClusterConfig struct {
	// Etcd lists endpoints as HOST:PORT. With https:// or any of the files, in PEM, they use TLS.
	Etcd                                  []string
	EtcdCAFile, EtcdCertFile, EtcdKeyFile string
	EtcdUser, EtcdPassword                string
	// EtcdPrefix begins every key, and tells one cluster from another.
	EtcdPrefix string
	// Postgres is the URL of the database of the persistent worlds.
	Postgres string
	// Advertise and AdvertiseHTTP are the HOST:PORT at which clients reach this server's listeners.
	// Other servers use AdvertisePeer, if it is set, for Advertise.
	Advertise, AdvertiseHTTP, AdvertisePeer string
	// Lease is how long the worlds of a server that has died wait for it, in whole seconds.
	Lease time.Duration
}

func (s *Server) newMember(c *ClusterConfig) (*cluster.Member, error) {
	if c.Postgres == "" {
		return nil, errors.New("--postgres is missing; a cluster needs both --etcd and --postgres")
	}
	err := checkAdvertised("--advertise", c.Advertise)
	if c.AdvertiseHTTP != "" {
		err = cmp.Or(err, checkAdvertised("--advertise-http", c.AdvertiseHTTP))
	}
	if c.AdvertisePeer != "" {
		err = cmp.Or(err, checkAdvertised("--advertise-peer", c.AdvertisePeer))
	}
	if err != nil {
		return nil, err
	}
	config := cluster.Config{
		Etcd: cluster.Etcd{
			Endpoints: c.Etcd, Prefix: cmp.Or(c.EtcdPrefix, DefaultEtcdPrefix),
			CAFile: c.EtcdCAFile, CertFile: c.EtcdCertFile, KeyFile: c.EtcdKeyFile, User: c.EtcdUser, Password: c.EtcdPassword,
		},
		Address: c.Advertise, HTTPAddress: c.AdvertiseHTTP, PeerAddress: c.AdvertisePeer,
		Lease: cmp.Or(c.Lease, DefaultLease), MaxWorlds: s.env.Limits.Worlds, Logger: s.env.Logger,
	}
	if s.security.certificates.Enabled() {
		config.Certificate = func() *tls.Certificate {
			current, _ := s.security.certificates.Config("h2").GetConfigForClient(nil) // It cannot fail.
			return &current.Certificates[0]
		}
	}
	return cluster.New(config)
}

func checkAdvertised(flag, address string) error {
	name, port, _ := net.SplitHostPort(address)
	number, _ := strconv.ParseUint(port, 10, 32)
	ip, _ := netip.ParseAddr(name)
	if name == "" || ip.IsUnspecified() || strings.ContainsAny(name, "/@ ") || number == 0 || number > 65535 {
		return fmt.Errorf("%s is %q; it must be a HOST:PORT at which other machines reach this server", flag, address)
	}
	return nil
}

// tapPeersToo admits a call from another server as whoever it names. That server has checked
// the client's token and counted the call, and it ends the call if the token is revoked.
func (s *Server) tapPeersToo(ctx context.Context, info *tap.Info) (context.Context, error) {
	ctx, member := session.WithIdentity(ctx), s.backend.member
	if member == nil {
		return s.security.tap(ctx, info)
	}
	var (
		grant  access.Grant
		remote string
	)
	switch member.Identify(ctx) {
	case cluster.Client:
		return s.security.tap(ctx, info)
	case cluster.Stray:
		return ctx, ending.Cluster.Errorf("the server that was called is no longer at this address; try again")
	case cluster.PeerForAdmin:
		grant.Role = access.Admin
	case cluster.PeerForPlayer:
		grant.Role = access.Player
		remote, grant.Player = cluster.NamedPlayer(ctx)
	}
	return context.WithValue(forward.Mark(ctx), callerKey{}, access.Caller{Address: access.AddressOf(remote), Grant: &grant}), nil
}
