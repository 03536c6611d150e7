package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/status"

	"github.com/frametide/frametide/internal/credential"
)

// Etcd says how to reach etcd.
type Etcd struct {
	Endpoints                 []string
	Prefix                    string
	CAFile, CertFile, KeyFile string
	User, Password            string
}

// callTimeout bounds a call to etcd, whose client would otherwise wait for good.
const callTimeout = 3 * time.Second

// promptReconnects replaces gRPC's backoff, which grows to two minutes.
var promptReconnects = grpc.WithConnectParams(grpc.ConnectParams{
	Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
	MinConnectTimeout: 5 * time.Second,
})

// connection is a client of etcd.
type connection struct {
	*etcd.Client
	endpoints         string
	hasSeveralMembers bool
	// lastFailure is gRPC's account of a call that failed, which the client drops for "deadline exceeded".
	lastFailure atomic.Pointer[string]
}

func (e Etcd) connect() (*connection, error) {
	endpoints, secure, err := e.parseEndpoints()
	if err != nil {
		return nil, err
	}
	if (e.User == "") != (e.Password == "") {
		return nil, errors.New("--etcd-user goes with a password, from --etcd-password-file or FRAMETIDE_ETCD_PASSWORD; give both")
	}
	c := &connection{endpoints: strings.Join(endpoints, ","), hasSeveralMembers: len(endpoints) > 1}
	config := etcd.Config{
		Endpoints: endpoints, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: callTimeout,
		DialOptions: []grpc.DialOption{promptReconnects, grpc.WithChainUnaryInterceptor(c.noteFailure)},
	}
	if e.User != "" {
		config.DialOptions = append(config.DialOptions, loginOptions(e.User, e.Password)...)
	}
	if secure {
		if config.TLS, err = e.tlsConfig(); err != nil {
			return nil, err
		}
	}
	c.Client, err = etcd.New(config)
	return c, c.explain(err)
}

// parseEndpoints refuses a mixture of schemes, since the client would go by the first alone.
func (e Etcd) parseEndpoints() (endpoints []string, secure bool, err error) {
	secure = e.CAFile != "" || e.CertFile != "" || e.KeyFile != "" || strings.Contains(strings.ToLower(strings.Join(e.Endpoints, ",")), "https://")
	for _, given := range e.Endpoints {
		scheme, address, hasScheme := strings.Cut(strings.TrimSuffix(strings.TrimSpace(given), "/"), "://")
		if !hasScheme {
			scheme, address = "", scheme
		}
		host, port, _ := net.SplitHostPort(address)
		_, badPort := strconv.ParseUint(port, 10, 16)
		switch scheme = strings.ToLower(scheme); {
		case !hasScheme && address == "":
			continue
		case strings.Contains(strings.Join(e.Endpoints, ","), "@"):
			return nil, false, errors.New("--etcd takes no user or password; give --etcd-user and --etcd-password-file")
		case host == "" || badPort != nil || hasScheme && scheme != "http" && scheme != "https":
			return nil, false, fmt.Errorf("--etcd has %q; an endpoint must be HOST:PORT, with http:// or https:// if you like", given)
		case secure && scheme == "http":
			return nil, false, fmt.Errorf("--etcd has %q beside https:// or a TLS flag; either all endpoints use TLS or none", given)
		}
		endpoints = append(endpoints, address)
	}
	if len(endpoints) == 0 {
		return nil, false, errors.New("--etcd has no endpoint; a cluster needs both --etcd and --postgres")
	}
	return endpoints, secure, nil
}

func (e Etcd) tlsConfig() (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if e.CAFile != "" {
		if config.RootCAs, err = credential.ReadAuthorities(e.CAFile); err != nil {
			return nil, fmt.Errorf("--etcd-ca: %w", err)
		}
	}
	if e.CertFile == "" && e.KeyFile == "" {
		return config, nil
	} else if e.CertFile == "" || e.KeyFile == "" {
		return nil, errors.New("--etcd-cert and --etcd-key go together; give both")
	}
	// Read for each connection, so that a renewed certificate needs no restart.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return credential.ReadKeyPair(e.CertFile, e.KeyFile)
	}
	if _, err := config.GetClientCertificate(nil); err != nil {
		return nil, fmt.Errorf("--etcd-cert: %w", err)
	}
	return config, nil
}

func (c *connection) noteFailure(ctx context.Context, method string, request, response any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, response, conn, options...)
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		c.lastFailure.Store(new(status.Convert(err).Message()))
	}
	return err
}

func (c *connection) explain(err error) error {
	if err == nil {
		return nil
	}
	if cause := c.lastFailure.Load(); cause != nil && errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("etcd at %s does not answer: %s", c.endpoints, *cause)
	}
	return fmt.Errorf("etcd at %s: %w", c.endpoints, err)
}
