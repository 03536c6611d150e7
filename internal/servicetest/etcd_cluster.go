//go:build linux

package servicetest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// EtcdCluster is an etcd of three members, which reach one another through proxies.
type EtcdCluster struct {
	// Addresses are where clients reach each member.
	Addresses []string
	proxies   []*httptest.Server
	// isolated is the URL of the proxy of the member that is cut off, or "".
	isolated atomic.Value
}

// StartEtcdCluster starts a new one, and waits until it has a leader.
func StartEtcdCluster(t testing.TB) *EtcdCluster {
	t.Helper()
	path, c := program(t, "etcd"), &EtcdCluster{}
	c.isolated.Store("")
	var listeners, roster []string
	for i := range 3 {
		listener := &url.URL{Scheme: "http", Host: FreeAddress(t)}
		c.Addresses, c.proxies = append(c.Addresses, FreeAddress(t)), append(c.proxies, c.newProxy(t, listener))
		listeners, roster = append(listeners, listener.String()), append(roster, fmt.Sprintf("m%d=%s", i, c.proxies[i].URL))
	}
	members := make([]*Process, len(roster))
	for i := range members {
		members[i] = NewProcess(t, path, "--name", fmt.Sprint("m", i), "--data-dir", filepath.Join(t.TempDir(), "data"),
			"--heartbeat-interval", "50", "--election-timeout", "500", "--pre-vote", "--initial-cluster", strings.Join(roster, ","),
			"--listen-client-urls", "http://"+c.Addresses[i], "--advertise-client-urls", "http://"+c.Addresses[i],
			"--listen-peer-urls", listeners[i], "--initial-advertise-peer-urls", c.proxies[i].URL)
		members[i].Start()
	}
	for _, member := range members {
		member.AwaitLog("ready to serve client requests")
	}
	return c
}

func (c *EtcdCluster) newProxy(t testing.TB, member *url.URL) *httptest.Server {
	forward := httputil.NewSingleHostReverseProxy(member)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A member names itself in each request that carries Raft's messages.
		if isolated := c.isolated.Load(); isolated != "" && (isolated == "http://"+r.Host || isolated == r.Header.Get("X-PeerURLs")) {
			panic(http.ErrAbortHandler)
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy
}

// Isolate cuts a member off from its peers, but not from its clients.
func (c *EtcdCluster) Isolate(member int) {
	c.isolated.Store(c.proxies[member].URL)
	for _, proxy := range c.proxies {
		proxy.CloseClientConnections()
	}
}
