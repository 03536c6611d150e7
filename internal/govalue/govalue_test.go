package govalue_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/frametide/frametide/internal/govalue"
)

type item struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

func TestEncode(t *testing.T) {
	for _, tc := range []struct{ value, want any }{
		{item{"ore", 2}, govalue.JSON(`{"count":2,"name":"ore"}`)},
		{&item{"ore", 2}, govalue.JSON(`{"count":2,"name":"ore"}`)},
		{map[string]any{"name": "ore", "count": 2.0}, govalue.JSON(`{"count":2,"name":"ore"}`)},
		{[]any{nil, true, 1.5, 1e21, 1e-7, math.Copysign(0, -1), uint64(1<<63 + 1)}, govalue.JSON(`[null,true,1.5,1e+21,1e-7,0,9223372036854775809]`)},
		{[]string{"<é&\u2028\ufffd>", "\"\\\b\f\n\r\t\x01", `\ufffd`}, govalue.JSON("[\"<é&\u2028\ufffd>\"," + `"\"\\\b\f\n\r\t\u0001","\\ufffd"]`)},
		{[]json.RawMessage{[]byte(` { "b": 1, "a": [ ] } `)}, govalue.JSON(`[{"a":[],"b":1}]`)},
		{[]int(nil), govalue.JSON(`[]`)},
		{map[string]int(nil), govalue.JSON(`{}`)},
		{(*item)(nil), nil},
		{new(3), 3.0},
		{new([]byte("a")), govalue.Data("a")},
		{time.Unix(0, 0).UTC(), "1970-01-01T00:00:00Z"},
	} {
		got, err := govalue.Encode(tc.value)
		if got != tc.want || err != nil {
			t.Errorf("%#v: got %#v, %v; want %#v", tc.value, got, err, tc.want)
		}
	}
}

func TestEncodeSaysWhatIsNotAValue(t *testing.T) {
	cycle := map[string]any{}
	cycle["self"] = cycle
	var loop any
	loop = &loop
	for _, tc := range []struct {
		value any
		says  string
	}{
		{cycle, "cycle"},
		{loop, "cycle"},
		{[]float64{math.Inf(1)}, "+Inf"},
		{item{Name: "\\\xff"}, "UTF-8"},
		{map[string]int{"\xff": 1}, "UTF-8"},
		{struct{ F func() }{}, "func()"},
		{new(int64(1<<53 + 1)), "rounded"},
	} {
		_, err := govalue.Encode(tc.value)
		if err == nil || !strings.Contains(err.Error(), tc.says) {
			t.Errorf("a %T: got %v, want an error with %q", tc.value, err, tc.says)
		}
	}
}

func TestDecode(t *testing.T) {
	for _, tc := range []struct{ encoded, target, want any }{
		{govalue.JSON(`{"name":"ore","count":2,"more":1}`), new(item), item{"ore", 2}},
		{govalue.JSON(`[1]`), new(any), []any{1.0}},
		{govalue.JSON(`[1]`), new(json.RawMessage), json.RawMessage(`[1]`)},
		{float64(1 << 53), new(int64), int64(1 << 53)},
		{"a", new(string), "a"},
		{true, new(bool), true},
		{govalue.Data("\xff"), new([]byte), []byte("\xff")},
		{govalue.Data("\xff"), new(any), []byte("\xff")},
		{nil, new(7), 7},
	} {
		err := govalue.Decode(tc.encoded, tc.target)
		if got := reflect.ValueOf(tc.target).Elem().Interface(); err != nil || !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%#v: got %#v, %v; want %#v", tc.encoded, got, err, tc.want)
		}
	}
	for _, tc := range []struct{ encoded, target any }{
		{1.5, new(int)}, {"1", new(int)}, {"YQ==", new([]byte)}, {govalue.Data("a"), new(string)},
		{govalue.JSON(`[]`), new(item)}, {1.0, 1}, {1.0, nil}, {nil, (*int)(nil)},
	} {
		err := govalue.Decode(tc.encoded, tc.target)
		if err == nil {
			t.Errorf("%#v went into a %T", tc.encoded, tc.target)
		}
	}
}

func TestMessage(t *testing.T) {
	for _, tc := range []struct {
		text  string
		limit int
		want  string
	}{{"abc", 3, "abc"}, {"aéééé", 7, "aé..."}, {"a\xff", 9, "a\ufffd"}, {"abc", 2, ".."}, {"abc", 0, ""}} {
		if got := govalue.Message(tc.text, tc.limit); got != tc.want {
			t.Errorf("%q in %d bytes: got %q, want %q", tc.text, tc.limit, got, tc.want)
		}
	}
}
