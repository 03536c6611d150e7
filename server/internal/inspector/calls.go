package inspector

import (
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	mostRequestBytes = 128 << 10
	// callTimeout is for a manual world that cannot answer, because it waits for a client to read.
	callTimeout = 10 * time.Second
	// progressInterval is how often a long call reports.
	progressInterval = 250 * time.Millisecond
	// linesType is what a caller accepts if it wants those reports.
	linesType = "application/x-ndjson"
)

// call makes a handler of a function from JSON to JSON, which has callTimeout. Its errors are plain text.
func call[Request, Response any](f func(context.Context, Request) (Response, error)) http.Handler {
	return longCall(func(ctx context.Context, r Request, _ func(Response)) (Response, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return f(ctx, r)
	})
}

// longCall is call for a function that lasts until it is done or the page has gone. If the caller accepts linesType,
// each report of progress is a line, {"partial": ...}, before the answer, which also keeps a proxy from timing out.
// An error after a report is too late for the status, and is the last line.
func longCall[Request, Response any](f func(ctx context.Context, r Request, report func(Response)) (Response, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// No other origin can send this type without asking first, whatever its browser's age.
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			http.Error(w, "the request's Content-Type must be application/json", http.StatusUnsupportedMediaType)
			return
		}
		var request Request
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, mostRequestBytes))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&request)
		if err != nil {
			http.Error(w, "the request cannot be read: "+err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// Writing fails only if the browser has gone, which ends the context too.
		lines, reported := json.NewEncoder(w), false
		response, err := f(r.Context(), request, func(progress Response) {
			if r.Header.Get("Accept") != linesType {
				return
			}
			w.Header().Set("Content-Type", linesType)
			w.Header().Set("X-Accel-Buffering", "no") // Or nginx would hold the line back.
			_ = lines.Encode(map[string]Response{"partial": progress})
			_ = http.NewResponseController(w).Flush()
			reported = true
		})
		switch {
		case err == nil:
			_ = lines.Encode(response)
		case reported:
			_ = lines.Encode(map[string]refusal{"refusal": refusalOf(err)})
		default:
			refused := refusalOf(err)
			http.Error(w, refused.Message, refused.Status)
		}
	})
}

// refusal is an error as the page gets it.
type refusal struct {
	Status  int    `json:"status"`
	Message string `json:"message"`
}

func refusalOf(err error) refusal {
	s := status.Convert(err)
	r := refusal{http.StatusServiceUnavailable, s.Message()}
	switch s.Code() {
	case codes.InvalidArgument:
		r.Status = http.StatusBadRequest
	case codes.Unauthenticated:
		r.Status = http.StatusUnauthorized
	case codes.NotFound:
		r.Status = http.StatusNotFound
	case codes.FailedPrecondition, codes.ResourceExhausted:
		r.Status = http.StatusConflict
	case codes.DeadlineExceeded:
		r.Message = "a world did not answer in " + callTimeout.String() + "; a manual one may be in a long step, or waiting for a client to read"
	}
	return r
}
