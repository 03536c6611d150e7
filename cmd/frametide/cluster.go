package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/server"
)

// clusterOptions are the flags of serve that make it one of several servers.
type clusterOptions struct {
	config       server.ClusterConfig
	passwordFile string
}

func (o *clusterOptions) addFlags(flags *pflag.FlagSet) {
	c := &o.config
	flags.StringSliceVar(&c.Etcd, "etcd", nil, "`endpoints` of etcd; with --postgres, any number of servers act as one")
	flags.StringVar(&c.Postgres, "postgres", "", "`URL` of the cluster's database, which takes the place of --data")
	flags.StringVar(&c.Advertise, "advertise", "", "`address` at which clients reach --listen; without a port, its port")
	flags.StringVar(&c.AdvertiseHTTP, "advertise-http", "", "`address` at which clients reach --http, if not at the host of --advertise")
	flags.StringVar(&c.AdvertisePeer, "advertise-peer", "", "`address` at which other servers reach --listen, if not at --advertise")
	flags.DurationVar(&c.Lease, "lease", server.DefaultLease, "how long the worlds of a server that has died wait for it")
	flags.StringVar(&c.EtcdPrefix, "etcd-prefix", server.DefaultEtcdPrefix, "`prefix` of the cluster's keys")
	flags.StringVar(&c.EtcdCAFile, "etcd-ca", "", "PEM `file` of the authorities to trust for etcd, in place of the system's")
	flags.StringVar(&c.EtcdCertFile, "etcd-cert", "", "PEM `file` of a client certificate for etcd")
	flags.StringVar(&c.EtcdKeyFile, "etcd-key", "", "PEM `file` of that certificate's key")
	flags.StringVar(&c.EtcdUser, "etcd-user", "", "`name` of a user of etcd")
	flags.StringVar(&o.passwordFile, "etcd-password-file", "", "`file` of that user's password, in place of FRAMETIDE_ETCD_PASSWORD")
}

// resolve returns nil for a server on its own. The HTTP listener may be nil.
func (o *clusterOptions) resolve(grpcListener, httpListener net.Listener) (config *server.ClusterConfig, err error) {
	c := o.config
	if len(c.Etcd) == 0 && c.Postgres == "" {
		if !reflect.DeepEqual(*o, noCluster()) {
			return nil, errors.New("--advertise, --lease and their kin are for a cluster, which needs both --etcd and --postgres")
		}
		return nil, nil
	}
	if c.Lease == 0 {
		return nil, errors.New("--lease is 0s; it must be whole seconds, from 2s to 1h")
	}
	if c.EtcdPassword = os.Getenv("FRAMETIDE_ETCD_PASSWORD"); o.passwordFile != "" {
		if c.EtcdPassword, err = credential.ReadPassword(o.passwordFile); err != nil {
			return nil, fmt.Errorf("--etcd-password-file: %w", err)
		}
	}
	if listening := grpcListener.Addr().(*net.TCPAddr); c.Advertise == "" {
		if listening.IP.IsUnspecified() {
			return nil, errors.New("--listen is on every interface, so give --advertise the address at which other machines reach this server")
		}
		c.Advertise = listening.IP.String()
	}
	c.Advertise = withPort(c.Advertise, grpcListener)
	if c.AdvertisePeer != "" {
		c.AdvertisePeer = withPort(c.AdvertisePeer, grpcListener)
	}
	if httpListener != nil {
		host, _, _ := net.SplitHostPort(c.Advertise)
		// Another machine has no use for an HTTP listener on loopback.
		if c.AdvertiseHTTP != "" || credential.IsLoopback(host) || host != "" && !httpListener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			c.AdvertiseHTTP = withPort(cmp.Or(c.AdvertiseHTTP, host), httpListener)
		}
	}
	return &c, nil
}

// withPort gives a listener's port to an address that has none, or has 0.
func withPort(address string, listener net.Listener) string {
	address = strings.TrimSpace(address)
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
		if _, notIP := netip.ParseAddr(host); notIP != nil && strings.Contains(host, ":") {
			return address // The server refuses it.
		}
	} else if port != "0" {
		return address
	}
	return net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

// noCluster returns what the flags give by default.
func noCluster() clusterOptions {
	return clusterOptions{config: server.ClusterConfig{Lease: server.DefaultLease, EtcdPrefix: server.DefaultEtcdPrefix}}
}
