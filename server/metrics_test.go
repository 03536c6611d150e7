package server_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	pb "github.com/frametide/frametide/proto/frametide/v1"
)

// scrape waits until every world has published its figures.
func (f *fixture) scrape(want ...string) string {
	f.Helper()
	time.Sleep(time.Second)
	_, body := f.get("/metrics")
	for _, line := range want {
		if !strings.Contains(body, "\n"+line+"\n") {
			f.Errorf("/metrics lacks %q", line)
		}
	}
	return body
}

func TestMetricsFollowTheWorldsAndTheManualListsThem(t *testing.T) {
	manual, err := os.ReadFile("../docs/production.md")
	if err != nil {
		t.Fatal(err)
	}
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
	withServer(t, new(layers).config(""), func(f *fixture) {
		p := f.join(&pb.Hello{World: "secret", ClientName: "secret", Create: &pb.WorldConfig{}})
		p.submit(spec(`id: 1 name: "secret" promise {}`), spec(`id: 2 promise {}`), spec(`id: 3 promise {}`),
			spec(`forget: true cancel {id: 3}`), spec(`fail: "secret"`), spec(`next_frame {}`))
		f.wantEnding(f.refusal(&pb.Hello{World: "secret-too"}), codes.NotFound, "UNKNOWN_WORLD", "")
		body := f.scrape("frametide_live_tasks 2", "frametide_frame_seconds_count 1", "frametide_paused_owners 0",
			`frametide_completions_total{outcome="succeeded",reason=""} 1`,
			`frametide_completions_total{outcome="failed",reason="RAISED"} 1`,
			`frametide_completions_total{outcome="cancelled",reason="REQUESTED"} 1`,
			`frametide_sessions_ended_total{reason="UNKNOWN_WORLD"} 1`)
		if strings.Contains(body, "secret") {
			f.Error("a client's text is in /metrics")
		}
		served, listed := names(`# TYPE (frametide_\w+)`, body), names("`(frametide_\\w+)`", string(manual))
		if !slices.Equal(served, listed) {
			f.Errorf("the server has\n%v\nand the manual\n%v", served, listed)
		}

		p.submit(spec(`repeat {task {id: 9 done {text: "` + strings.Repeat("x", 60_000) + `"}}}`))
		time.Sleep(5 * time.Second)
		if strings.Contains(f.scrape("frametide_paused_owners 1"), "\nframetide_outbox_bytes 0\n") {
			f.Error("a full outbox is not counted")
		}
		p.disconnect()
		f.scrape("frametide_live_tasks 0", "frametide_paused_owners 0", "frametide_outbox_bytes 0", "frametide_sessions 0")
	})
}
