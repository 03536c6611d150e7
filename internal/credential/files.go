// Package credential reads tokens and certificates from files, and sends tokens. None of its
// errors holds a token or a key.
package credential

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	mostFileBytes  = 4 << 20
	mostTokenBytes = 4096
	// A token file has room for mostTokens of 64 characters each.
	mostTokens         = 1_000_000
	mostTokenFileBytes = 64 << 20
)

// Token is a token and the line of its file, by which an error can name it.
type Token struct {
	Secret string
	Line   int
}

// ErrNoTokens is the error of a token file that has only comments and blanks.
var ErrNoTokens = errors.New("has no tokens; put one on each line")

// ReadTokens reads a file of at least one token, one to a line. A # begins a comment at the
// start of a line or after a blank.
func ReadTokens(path string) ([]Token, error) {
	lines, err := readLines(path, mostTokenFileBytes)
	if err != nil {
		return nil, err
	}
	var tokens []Token
	for i, line := range lines {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if len(words) > 1 && words[1][0] != '#' {
			return nil, fmt.Errorf("%s, line %d: a token has no blanks; put one on each line, and # before a comment", path, i+1)
		}
		secret := unquote(words[0])
		if err := CheckToken(secret); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
		if len(tokens) == mostTokens {
			return nil, fmt.Errorf("%s has more than %d tokens, which is the limit", path, mostTokens)
		}
		tokens = append(tokens, Token{Secret: secret, Line: i + 1})
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s %w", path, ErrNoTokens)
	}
	return tokens, nil
}

// unquote drops the quotes that echo keeps in Windows.
func unquote(word string) string {
	if last := len(word) - 1; last > 1 && word[0] == word[last] && strings.ContainsRune(`"'`, rune(word[0])) {
		return word[1:last]
	}
	return word
}

// CheckToken fails for a token that a header could not carry.
func CheckToken(token string) error {
	if len(token) > mostTokenBytes {
		return fmt.Errorf("the token has %d bytes; the limit is %d", len(token), mostTokenBytes)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("a token may have only ASCII letters, digits and punctuation")
	}
	return nil
}

// ReadKeyPair reads a PEM certificate chain and its key.
func ReadKeyPair(certPath, keyPath string) (*tls.Certificate, error) {
	if certPath == "" || keyPath == "" {
		return nil, errors.New("--tls-cert and --tls-key go together; give both")
	}
	cert, certErr := readPEM(certPath)
	key, keyErr := readPEM(keyPath)
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s and %s are not a PEM certificate and its key: %w", certPath, keyPath, err)
	}
	return &pair, nil
}

// ReadAuthorities reads at least one PEM certificate.
func ReadAuthorities(path string) (*x509.CertPool, error) {
	text, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s has no PEM certificate", path)
	}
	return pool, nil
}

func readPEM(path string) ([]byte, error) {
	text, err := ReadText(path)
	return []byte(text), err
}

// ReadText returns a text file with \n between its lines, and without the blanks around it or any line.
func ReadText(path string) (string, error) {
	lines, err := readLines(path, mostFileBytes)
	return strings.TrimSpace(strings.Join(lines, "\n")), err
}

// readLines returns a text file's lines, trimmed, however an editor or a shell saved it.
func readLines(path string, mostBytes int) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(mostBytes)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > mostBytes {
		return nil, fmt.Errorf("%s has more than %d bytes, which is the limit", path, mostBytes)
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decode(data)), "\n")
	for i, line := range lines {
		// Joining two files leaves a byte order mark in the middle.
		lines[i] = strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a' })
	}
	return lines, nil
}

// decode understands UTF-16, which is what > writes in Windows PowerShell.
func decode(data []byte) string {
	var order binary.ByteOrder
	switch {
	case len(data)%2 != 0:
		return string(data)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
