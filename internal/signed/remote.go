package signed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/frametide/frametide/internal/credential"
)

const (
	// refreshInterval is how long a key may go on working after its issuer has withdrawn it.
	refreshInterval = 5 * time.Minute
	// retryInterval follows a failed fetch. It is also the least time between the fetches that tokens cause.
	retryInterval = 10 * time.Second
	fetchTimeout  = 10 * time.Second
	mostBodyBytes = 1 << 20
	mostRedirects = 3
)

// Remote caches the keys that an issuer publishes at a URL. One goroutine fetches them, so a slow
// issuer holds up only those who choose to wait.
type Remote struct {
	url    *url.URL
	client *http.Client
	logger *slog.Logger
	wake   chan struct{}
	stop   context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	keys   Keys
	failed bool
	// fetched is closed whenever fetching is false.
	fetching    bool
	fetched     chan struct{}
	nextRequest time.Time
}

// NewRemote starts to fetch keys, and does not wait for them. The caller must call Close.
func NewRemote(address string, logger *slog.Logger) (*Remote, error) {
	return newRemote(address, logger, &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10})
}

func newRemote(address string, logger *slog.Logger, transport http.RoundTripper) (*Remote, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && (u.Scheme != "http" || !credential.IsLoopback(u.Hostname())) {
		return nil, errors.New("the URL must begin with https://, or with http:// for a loopback host")
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Remote{
		url: u, client: &http.Client{Transport: transport, CheckRedirect: checkRedirect, Timeout: fetchTimeout},
		// The URL's password and query are left out of the log.
		logger: logger.With("url", u.Scheme+"://"+u.Host+u.Path),
		wake:   make(chan struct{}, 1), stop: stop, done: make(chan struct{}), fetching: true, fetched: make(chan struct{}),
	}
	go r.run(ctx)
	return r, nil
}

// checkRedirect keeps a fetch on https or, if it began in plain text, on its own host and port.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > mostRedirects {
		return fmt.Errorf("there are more than %d redirects", mostRedirects)
	}
	if from := via[len(via)-1].URL; next.URL.Scheme != "https" && (from.Scheme == "https" || from.Host != next.URL.Host) {
		return errors.New("a redirect leads to plain http")
	}
	return nil
}

// Close stops fetching. A channel of Refresh may then never be closed.
func (r *Remote) Close() {
	r.stop()
	<-r.done
}

// Keys returns the keys of the last fetch that worked, and whether a later one has failed.
func (r *Remote) Keys() (keys Keys, stale bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys, r.failed
}

// Refresh asks for a fetch, and returns a channel that is closed when it has ended. If one is under way,
// Refresh joins it. If Refresh caused one less than retryInterval ago, the channel is closed already.
func (r *Remote) Refresh() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); !r.fetching && !now.Before(r.nextRequest) {
		r.fetching, r.fetched, r.nextRequest = true, make(chan struct{}), now.Add(retryInterval)
		r.wake <- struct{}{} // It has room: begin empties it, and only finish clears fetching.
	}
	return r.fetched
}

func (r *Remote) run(ctx context.Context) {
	defer close(r.done)
	for {
		keys, err := r.fetch(ctx)
		if ctx.Err() != nil {
			return
		}
		recovered := r.finish(keys, err)
		pause := refreshInterval
		switch {
		case err != nil:
			pause = retryInterval
			r.logger.Warn("cannot fetch the issuer's keys; those fetched before go on working", "error", err)
		case recovered:
			r.logger.Info("fetched the issuer's keys", "keys", len(keys.keys))
		}
		select {
		case <-time.After(pause):
		case <-r.wake:
		case <-ctx.Done():
			return
		}
		r.begin()
	}
}

// begin lets Refresh join the fetch that is about to start.
func (r *Remote) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.fetching {
		r.fetching, r.fetched = true, make(chan struct{})
	}
	select {
	case <-r.wake:
	default:
	}
}

// finish records a fetch's result, and reports whether it is the first to work, or the first since a failure.
func (r *Remote) finish(keys Keys, err error) (recovered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		recovered = r.failed || r.keys.keys == nil
		r.keys = keys
	}
	close(r.fetched)
	r.failed, r.fetching = err != nil, false
	return recovered
}

func (r *Remote) fetch(ctx context.Context) (Keys, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url.String(), nil)
	if err != nil {
		return Keys{}, err
	}
	request.Header.Set("Accept", "application/jwk-set+json, application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return Keys{}, errors.Unwrap(err) // The wrapper, a url.Error, would quote the whole URL.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Keys{}, fmt.Errorf("the answer has HTTP status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, mostBodyBytes+1))
	if err != nil {
		return Keys{}, err
	} else if len(body) > mostBodyBytes {
		return Keys{}, fmt.Errorf("the answer has more than %d bytes", mostBodyBytes)
	}
	keys, err := parseJSON(bytes.TrimPrefix(body, []byte("\ufeff")), true)
	if err != nil {
		return Keys{}, err
	}
	return newKeys(keys)
}
