package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/frametide/frametide/proto/frametide/v1"
	"github.com/frametide/frametide/server"
)

// inspectorCall posts as the page does, but for the headers given.
func (f *fixture) inspectorCall(name, body string, header http.Header) (code int, answer string) {
	f.Helper()
	request := httptest.NewRequest(http.MethodPost, "http://localhost/inspector/api/"+name, strings.NewReader(body))
	request.RequestURI = ""
	request.Header.Set("Content-Type", "application/json")
	maps.Copy(request.Header, header)
	response, err := (&http.Transport{DisableKeepAlives: true, DialContext: f.dialHTTP}).RoundTrip(request)
	f.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	f.must(err)
	return response.StatusCode, string(text)
}

func (f *fixture) inspectorAnswer(name, body string, answer any) {
	f.Helper()
	code, text := f.inspectorCall(name, body, nil)
	if code != http.StatusOK {
		f.Fatalf("%s gave %d and %s", name, code, text)
	}
	f.must(json.Unmarshal([]byte(text), answer))
}

func TestOnlyAdminsOnItsOwnPageReachTheInspector(t *testing.T) {
	withTokens(t, server.Config{AllowedOrigins: []string{"*"}}, func(f *fixture, _ server.Config) {
		f.join(manualWorld("w"))
		f.join(manualWorld("w"))
		asAdmin := func(name, value string) http.Header {
			header := bearer(adminToken)
			header.Set(name, value)
			return header
		}
		for name, body := range map[string]string{
			"worlds": `{}`, "world": `{"world":"w"}`, "map": `{"world":"w"}`, "step": `{"world":"w","frames":1}`,
			"tasks": `{"world":"w"}`, "variables": `{"world":"w"}`, "time-scale": `{"world":"w","scale":2}`, "disconnect": `{"world":"w","owner":2}`,
		} {
			for _, c := range []struct {
				header http.Header
				want   int
			}{
				{nil, 401},
				{bearer(playerToken), 403},
				{asAdmin("Sec-Fetch-Site", "cross-site"), 403},
				{asAdmin("Sec-Fetch-Site", "same-site"), 403},
				{asAdmin("Origin", "http://localhost:5173"), 403},
				{asAdmin("Content-Type", "text/plain"), 415},
				{asAdmin("Sec-Fetch-Site", "same-origin"), 200},
			} {
				if code, text := f.inspectorCall(name, body, c.header); code != c.want {
					f.Errorf("%s with %v gave %d and %s", name, c.header, code, text)
				}
			}
		}
		if r := f.inspect("w"); r.GetNow().GetFrame() != 1 || r.GetNow().GetTimeScale() != 2 || r.GetOwnerCount() != 1 {
			f.Errorf("the world is now {%v}", r)
		}
		for path, want := range map[string]int{"/": 200, "/inspector/main.js": 200, "/inspector/..%2Fworld.go": 404, "/other": 404, "/inspector/api/worlds": 405} {
			if code, _ := f.get(path); code != want {
				f.Errorf("%s gave %d, want %d", path, code, want)
			}
		}
	})
}

func TestTheInspectorNamesBadInput(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		for _, c := range []struct{ name, body, want string }{
			{"world", `{"world":"nowhere"}`, `404 no world named "nowhere"`},
			{"world", `{"wrold":"default"}`, `400 the request cannot be read: json: unknown field "wrold"`},
			{"world", `{"world":"` + strings.Repeat("x", 128<<10), "400 the request cannot be read: http: request body too large"},
			{"map", `{"world":"default","window":{"side":0}}`, "400 window is"},
			{"map", `{"world":"default","window":{"x":9223372036854775807,"side":9}}`, "400 window is"},
			{"step", `{"world":"default","frames":1}`, "409 step: this world runs in real time"},
			{"step", `{"world":"default","frames":1e21}`, "400 a step is a whole number of frames from 1 to 100000000"},
			{"step", `{"world":"default","frames":1.5}`, "400 a step is a whole number"},
			{"step", `{"world":"default","frames":-1}`, "400 a step is a whole number"},
			{"time-scale", `{"world":"default","scale":101}`, "400 set_time_scale.scale"},
			{"time-scale", `{"world":"default"}`, "400 set_time_scale.scale"},
			{"disconnect", `{"world":"default","owner":77}`, "404 world \"default\" has no owner 77"},
		} {
			if code, text := f.inspectorCall(c.name, c.body, nil); !strings.HasPrefix(fmt.Sprint(code, " ", text), c.want) {
				f.Errorf("%s of %.60s gave %d and %s", c.name, c.body, code, text)
			}
		}
	})
}

func TestALookLetsAFrameGoFirst(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		var world struct{ Frame uint64 }
		start := time.Now()
		for _, c := range []struct {
			at, answeredAt time.Duration
			frame          uint64
		}{{20 * time.Millisecond, 20 * time.Millisecond, 1}, {49 * time.Millisecond, 50 * time.Millisecond, 3}} {
			time.Sleep(c.at - time.Since(start))
			if f.inspectorAnswer("world", `{"world":"default"}`, &world); time.Since(start) != c.answeredAt || world.Frame != c.frame {
				f.Errorf("a look at %v saw frame %d at %v", c.at, world.Frame, time.Since(start))
			}
		}
	})
}

func TestLooksAreSpacedOut(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		f.join(manualWorld("w"))
		var lookers sync.WaitGroup
		start := time.Now()
		for range 10 {
			lookers.Go(func() { f.inspectorCall("world", `{"world":"w"}`, nil) })
		}
		if lookers.Wait(); time.Since(start) != 45*time.Millisecond {
			f.Errorf("ten looks took %v", time.Since(start))
		}
	})
}

func TestFramesAreTimedOnlyWhileSomeoneLooks(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(manualWorld("w"))
		p.submit(spec(`forget: true repeat {task {next_frame {}}}`))
		stepAndLook := func(want int) {
			f.Helper()
			p.submit(spec(`id: 1 step {frames: 3}`))
			p.wantSuccess(1)
			var world struct {
				FrameTimes struct{ Intervals []struct{ Frames int } }
			}
			f.inspectorAnswer("world", `{"world":"w"}`, &world)
			timed := 0
			for _, interval := range world.FrameTimes.Intervals {
				timed += interval.Frames
			}
			if timed != want {
				f.Errorf("%d frames were timed, want %d", timed, want)
			}
		}
		stepAndLook(0)
		stepAndLook(3)
		r := f.trace(&pb.TraceWorldRequest{World: "w"})
		stepAndLook(6)
		if _, summary := r.read(pb.TraceEnd_TRACE_END_ELAPSED); summary.GetFrames() != 3 {
			f.Errorf("meanwhile a trace got {%v}", summary)
		}
		stepAndLook(9)
		time.Sleep(2 * time.Minute)
		stepAndLook(0)
	})
}

func TestTheMapFitsWhatIsFarApart(t *testing.T) {
	withServer(t, server.Config{}, func(f *fixture) {
		p := f.join(&pb.Hello{World: "w", Create: &pb.WorldConfig{Manual: true, Terrain: pb.TerrainKind_TERRAIN_KIND_EMPTY}})
		// More cores than one look takes in, and one at each end of the world.
		const cores = 5000
		tasks := []*pb.TaskSpec{spec(`get_cube {x: -1000000000 z: -1000000000}`), spec(`get_cube {x: 1000000000 z: 1000000000}`)}
		for i := range cores {
			tasks = append(tasks, specf(`forget: true get_cube {x: %d z: %d}`, 48*(i%100), 48*(i/100)))
		}
		p.submit(append(tasks, spec(`step {frames: 100}`))...)
		synctest.Wait()
		var m struct {
			Resident, TileSide int
			Tiles              [][4]int
		}
		f.inspectorAnswer("map", `{"world":"w"}`, &m)
		drawn := 0
		for _, tile := range m.Tiles {
			drawn += tile[2]
		}
		if m.Resident != cores+2 || drawn != m.Resident || len(m.Tiles) != 3 {
			f.Errorf("got %+v", m)
		}
		f.inspectorAnswer("map", `{"world":"w","window":{"x":-1,"z":2,"side":5}}`, &m)
		if got := fmt.Sprint(m.TileSide, m.Tiles); got != "1 [[1 1 1 0] [4 1 1 0] [1 4 1 0] [4 4 1 0]]" {
			f.Errorf("a window has %s", got)
		}
	})
}
