package signed

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/frametide/frametide/internal/credential"
)

// ReadKeys reads a file of PEM keys or certificates, a JWKS or one JWK, or a shared secret.
func ReadKeys(path string) (Keys, error) {
	text, err := credential.ReadText(path)
	if err != nil {
		return Keys{}, err
	}
	keys, err := parseFile(text)
	var set Keys
	if err == nil {
		set, err = newKeys(keys)
	}
	if err != nil {
		return Keys{}, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

var (
	// pemBlock, unlike encoding/pem, also matches a block that was pasted into one line.
	pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	// notSecret matches text that is public, or a damaged key. Anyone could sign with it if it were taken for a secret.
	// The last line has the beginnings of DER keys in base64, and the identifiers of RSA and ECDSA in hex.
	notSecret = regexp.MustCompile(`(?i)(BEGIN|END) [A-Z0-9 ]*(KEY|CERTIFICATE)|\b(ssh-\w+|ecdsa-sha2-\S+) AAAA|<\w*KeyValue|\bkty\\?["']|^https?://|` +
		`(?-i:MII[\w+/-]{200}|(?i:2a864886f70d0101|2a8648ce3d0201)|MFkwEwYH|MHYwEAYH|MIGbMBAG|MCowBQYD)`)
)

func parseFile(text string) ([]key, error) {
	switch {
	case text == "":
		return nil, errors.New("the file is empty; it must have a PEM key, a JWKS or a shared secret")
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return nil, errors.New("the file is not text; convert a DER key to PEM, or make a secret with 'openssl rand -hex 32'")
	case text[0] == '{', strings.Contains(text, `"kty"`):
		return parseJSON([]byte(text), false)
	case pemBlock.MatchString(text):
		return parsePEM(text)
	}
	// Some issuers show a public key as the base64 of a PEM block alone.
	material, err := parseBase64(text)
	if err != nil {
		material, err = parseSecret(text)
	}
	if err != nil {
		return nil, err
	}
	k, err := newKey(material)
	return []key{k}, err
}

func parseSecret(text string) ([]byte, error) {
	switch last := len(text) - 1; {
	case notSecret.MatchString(text):
		return nil, errors.New("this looks like a URL, or a key that is damaged or in another format, so it is not taken for a secret; give a PEM key or a JWKS")
	case strings.Contains(text, "\n"):
		return nil, errors.New("this is not a PEM key or a JWKS, and a shared secret must be alone on one line")
	case last > 0 && text[0] == text[last] && strings.ContainsRune(`"'`, rune(text[0])):
		return nil, errors.New("the secret is in quotes; remove them")
	}
	return []byte(text), nil
}

func parsePEM(text string) ([]key, error) {
	var materials []any
	for _, block := range pemBlock.FindAllStringSubmatch(text, mostKeys) {
		kind, body := block[1], block[2]
		if kind == "EC PARAMETERS" { // openssl ecparam writes them before the key.
			continue
		} else if strings.Contains(kind+body, "ENCRYPTED") {
			return nil, errors.New("the private key is encrypted; decrypt it with 'openssl pkey'")
		}
		material, err := parseBase64(body)
		if err != nil {
			return nil, fmt.Errorf("the PEM block %.40q %w", kind, err)
		}
		materials = append(materials, material)
	}
	var keys []key
	for _, material := range materials {
		// The authorities in a chain must not be able to sign for players.
		if slices.ContainsFunc(materials, func(other any) bool { return isAuthorityOf(material, other) }) {
			continue
		}
		k, err := newKey(material)
		if err != nil {
			return nil, err
		}
		keys = append(keys, k)
	}
	if keys == nil {
		return nil, errors.New("no PEM block is a key or a certificate")
	}
	return keys, nil
}

// isAuthorityOf reports whether both are certificates, of different subjects, and the first issued the second.
func isAuthorityOf(first, second any) bool {
	a, _ := first.(*x509.Certificate)
	b, _ := second.(*x509.Certificate)
	return a != nil && b != nil && bytes.Equal(a.RawSubject, b.RawIssuer) && !bytes.Equal(a.RawSubject, b.RawSubject)
}

// parseBase64 returns the key or the certificate in the body of a PEM block, whose line breaks may be escaped.
func parseBase64(body string) (any, error) {
	body = strings.NewReplacer(`\n`, "", `\r`, "").Replace(body)
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
	if err != nil {
		return nil, errors.New("is not valid base64")
	}
	for _, parse := range []func([]byte) (any, error){
		x509.ParsePKIXPublicKey, x509.ParsePKCS8PrivateKey, untyped(x509.ParseCertificate),
		untyped(x509.ParsePKCS1PrivateKey), untyped(x509.ParsePKCS1PublicKey), untyped(x509.ParseECPrivateKey),
	} {
		if material, err := parse(der); err == nil {
			return material, nil
		}
	}
	return nil, errors.New("is damaged, or is not a certificate or a key in PKIX, PKCS #1, PKCS #8 or SEC 1 form")
}

func untyped[T any](parse func([]byte) (T, error)) func([]byte) (any, error) {
	return func(der []byte) (any, error) { return parse(der) }
}
