package govalue

import "strings"

// Message returns text as the message of a failure: valid UTF-8, and clipped to limitBytes.
func Message(text string, limitBytes int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limitBytes {
		return text
	}
	ellipsis := "..."[:min(3, limitBytes)]
	return strings.ToValidUTF8(text[:limitBytes-len(ellipsis)], "") + ellipsis
}
