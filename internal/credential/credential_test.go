package credential_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/internal/credential/credentialtest"
)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// asSaved returns a text as various editors and shells would leave it.
func asSaved(text string) map[string]string {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"clean":            text,
		"no last newline":  strings.TrimSuffix(text, "\n"),
		"CRLF":             windows,
		"CR":               strings.ReplaceAll(text, "\n", "\r"),
		"BOM":              "\ufeff" + text,
		"joined with BOMs": strings.ReplaceAll(text, "\n", "\n\ufeff"),
		"PowerShell":       inUTF16(binary.LittleEndian, "\ufeff"+windows),
		"UTF-16BE":         inUTF16(binary.BigEndian, "\ufeff"+text),
		"padded":           "\n \t" + strings.ReplaceAll(text, "\n", " \u00a0\n  "),
		"copy /a":          windows + "\x1a",
	}
}

func TestTokenFilesAsPeopleSaveThem(t *testing.T) {
	const text = "# the team\nab+/c==\n\nd#e # Zoë's\n\"quoted\"\nit's\n"
	for name, saved := range asSaved(text) {
		tokens, err := credential.ReadTokens(credentialtest.File(t, saved))
		var got []string
		for _, token := range tokens {
			got = append(got, token.Secret)
		}
		if want := []string{"ab+/c==", "d#e", "quoted", "it's"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestABadTokenFileIsNamedButNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "has no tokens",
		"# s3cret\n":                      "has no tokens",
		"ok\r\nBearer s3cret\r\n":         "line 2: a token has no blanks",
		"“s3cret”":                        "line 1: a token may have only ASCII",
		strings.Repeat("s3cret", 683):     "line 1: the token has 4098 bytes; the limit is 4096",
		strings.Repeat("s3cret\n", 1<<20): "has more than 1000000 tokens",
	} {
		path := credentialtest.File(t, text)
		_, err := credential.ReadTokens(path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.30q gave %v, want %q", text, err, want)
		}
	}
}

func TestPEMFilesAsPeopleSaveThem(t *testing.T) {
	authority := credentialtest.NewAuthority(t)
	id := authority.Server(t)
	for name, saved := range asSaved("subject=localhost\n" + id.CertPEM + authority.CertPEM + id.KeyPEM) {
		path := credentialtest.File(t, saved)
		if pair, err := credential.ReadKeyPair(path, path); err != nil || !pair.Leaf.Equal(id.Pair.Leaf) || len(pair.Certificate) != 2 {
			t.Errorf("%s: %v", name, err)
		}
	}
	for want, files := range map[string][2]string{
		"give both":      {id.CertFile, ""},
		"does not match": {id.CertFile, authority.KeyFile},
		"switched":       {id.KeyFile, id.CertFile},
	} {
		if _, err := credential.ReadKeyPair(files[0], files[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := credential.ReadAuthorities(id.KeyFile); err == nil {
		t.Error("a key passed for an authority")
	}
}

func TestIsLocal(t *testing.T) {
	for want, targets := range map[bool][]string{
		true:  {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "[::ffff:127.0.0.1]:1", "LocalHost:1", ":1", "dns:///localhost:1", "unix:/run/x"},
		false: {"192.0.2.1:1", "localhost.example:1", "127.0.0.1.example:1", "dns://192.0.2.1/localhost:1", "xds:///localhost:1", "example", ""},
	} {
		for _, target := range targets {
			if credential.IsLocal(target) != want {
				t.Errorf("IsLocal(%q) is not %v", target, want)
			}
		}
	}
}
