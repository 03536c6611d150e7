package vox

import (
	"bytes"
	"encoding/binary"
)

// fields reads a chunk's content. Past the end it yields zeros and sets short,
// so a caller checks once, and in any loop whose count comes from the file.
type fields struct {
	rest  []byte
	short bool
	// steps is needed only by dict. A read that is stopped ends as a short one does.
	steps *stepper
}

func (r *fields) take(n int64) []byte {
	if n > int64(len(r.rest)) {
		r.rest, r.short = nil, true
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *fields) int32() int32 {
	if b := r.take(4); b != nil {
		return int32(binary.LittleEndian.Uint32(b))
	}
	return 0
}

// count reads a length. A negative one becomes too large for any chunk.
func (r *fields) count() int64 { return int64(uint32(r.int32())) }

// attributes are the entries of a DICT that bear on where cells go.
type attributes struct {
	hidden                       bool
	rotation, translation, frame string
}

func (r *fields) dict() attributes {
	var a attributes
	for n := r.count(); r.proceed() && n > 0; n-- {
		key, value := r.text(), r.text()
		switch string(key) {
		case "_hidden":
			a.hidden = string(value) == "1"
		case "_r":
			a.rotation = string(value)
		case "_t":
			a.translation = string(value)
		case "_f":
			a.frame = string(value)
		}
	}
	return a
}

// proceed counts an item of a list, and reports whether to go on with the list.
func (r *fields) proceed() bool {
	if !r.steps.spend(itemWork) {
		r.short = true
	}
	return !r.short
}

// text reads a STRING, without the terminator that a writer in C may have counted.
func (r *fields) text() []byte { return bytes.Trim(r.take(r.count()), "\x00 \t\r\n") }
