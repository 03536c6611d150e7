// Package redirect follows WORLD_ELSEWHERE, for the Go client and the command line.
package redirect

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"strconv"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
)

// maxRedirects ends a loop between servers that disagree about where a world runs.
const maxRedirects = 4

// A Destination is where to send a call.
type Destination struct {
	// Target is a gRPC target.
	Target string
	// World is the name that a redirect gave, which the server may have chosen. Until then it is empty.
	World string
}

// An Attempt makes a call at one destination. With its error it returns the status's ErrorInfo, but only
// if the server refused the call before anything happened: a call that has had effects must not be repeated.
type Attempt func(Destination) (refusal *errdetails.ErrorInfo, err error)

// Follow makes an attempt at target, and another wherever a refusal redirects it. It returns the last one's error.
func Follow(target string, attempt Attempt) error {
	to := Destination{Target: target}
	for redirects := 0; ; redirects++ {
		refusal, err := attempt(to)
		if refusal.GetReason() != "WORLD_ELSEWHERE" || redirects == maxRedirects {
			return err
		}
		next, ok := targetOf(refusal.GetMetadata()["address"])
		if !ok {
			return err
		}
		to = Destination{Target: next, World: cmp.Or(refusal.GetMetadata()["world"], to.World)}
	}
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// targetOf returns the gRPC target of a HOST:PORT. It refuses anything else, so that a server
// cannot send a client to one of gRPC's other targets, such as unix:PATH.
func targetOf(address string) (target string, ok bool) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", false
	}
	ip, notIP := netip.ParseAddr(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || ip.Zone() != "" || notIP != nil && !hostName.MatchString(host) {
		return "", false
	}
	return "dns:///" + net.JoinHostPort(host, port), true
}
