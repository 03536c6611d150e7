package loadgen

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Probe reaches a server's HTTP port as an admin.
type Probe struct {
	Client *http.Client
	// URL has no path.
	URL, Token string
}

// Metrics are those of a server that have no labels, by name.
type Metrics map[string]float64

const (
	heapMetric       = "go_memstats_heap_alloc_bytes"
	goroutinesMetric = "go_goroutines"
)

// HeapBytes is the heap just after a collection.
func (m Metrics) HeapBytes() float64 { return m[heapMetric] }

func (p Probe) read(ctx context.Context) (Metrics, error) {
	// Asking for this profile collects the garbage, which would otherwise hide what is held.
	if _, err := p.get(ctx, "/debug/pprof/heap?gc=1"); err != nil {
		return nil, err
	}
	return p.Scrape(ctx)
}

// Scrape reads the metrics as they are, with no collection first.
func (p Probe) Scrape(ctx context.Context) (Metrics, error) {
	page, err := p.get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	metrics := Metrics{}
	for line := range strings.Lines(page) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			metrics[name] = value
		}
	}
	for _, held := range holdings {
		if _, has := metrics[held.metric]; !has {
			return nil, fmt.Errorf("%s/metrics has no %s, so it is not that of this version's server", p.URL, held.metric)
		}
	}
	return metrics, nil
}

func (p Probe) get(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+path, nil)
	if err != nil {
		return "", err
	}
	if p.Token != "" {
		request.Header.Set("Authorization", "Bearer "+p.Token)
	}
	response, err := p.Client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	const mostBytes = 16 << 20
	body, err := io.ReadAll(io.LimitReader(response.Body, mostBytes))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s%s answered %s: %.200q", p.URL, path, response.Status, strings.TrimSpace(string(body)))
	}
	return string(body), err
}
