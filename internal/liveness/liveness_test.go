package liveness

import "testing"

func TestOnlyADirectTargetGetsOurDialer(t *testing.T) {
	// net/http reads these once, and no other test here asks it.
	t.Setenv("HTTPS_PROXY", "http://127.0.0.1:1")
	t.Setenv("NO_PROXY", "near.example")
	for target, want := range map[string]bool{
		"127.0.0.1:7700": true, "[::1]:7700": true, "localhost:7700": true, "near.example:443": true,
		"far.example:443": false, "near.example": false, "dns:///near.example:443": false, "unix:/run/socket": false, "unix:7700": false, "": false,
	} {
		if got := isDirect(target); got != want {
			t.Errorf("%q is direct: %v", target, got)
		}
	}
}
