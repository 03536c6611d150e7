// Package signed signs and verifies players' JSON Web Tokens, and reads the keys for that from a
// file or an issuer's URL. None of its errors holds a token, a part of one, or a key.
package signed

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/go-jose/go-jose/v4"
)

const (
	leastSecretBytes = 32
	leastRSABits     = 2048
	// mostRSABits and mostTries bound the cost of verifying one token.
	mostRSABits = 8192
	mostTries   = 4
	mostKeys    = 100
)

var (
	rsaAlgorithms    = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512}
	secretAlgorithms = []jose.SignatureAlgorithm{jose.HS256, jose.HS384, jose.HS512}
	curveAlgorithms  = map[string]jose.SignatureAlgorithm{"P-256": jose.ES256, "P-384": jose.ES384, "P-521": jose.ES512}
	allAlgorithms    = slices.Concat(rsaAlgorithms, secretAlgorithms, []jose.SignatureAlgorithm{jose.ES256, jose.ES384, jose.ES512, jose.EdDSA})
)

// key is a public key, a private key or a secret.
type key struct {
	id string
	// algorithms are those that the key verifies, whatever a token asks for. It signs with the first.
	algorithms []jose.SignatureAlgorithm
	// verifying is the public key or the secret. signing is nil for a public key.
	verifying, signing any
}

// newKey takes a key of package crypto, a certificate, or a secret's bytes.
func newKey(material any) (key, error) {
	k := key{verifying: material}
	switch m := material.(type) {
	case crypto.Signer:
		k = key{verifying: m.Public(), signing: m}
	case *x509.Certificate:
		k.verifying = m.PublicKey
	}
	switch v := k.verifying.(type) {
	case []byte:
		if len(v) < leastSecretBytes {
			return key{}, fmt.Errorf("the secret has %d bytes and needs at least %d; make one with 'openssl rand -hex 32'", len(v), leastSecretBytes)
		}
		// A secret must be as long as the hash: 32, 48 or 64 bytes.
		k.algorithms, k.signing = secretAlgorithms[:min(len(v), 64)/16-1], v
	case *rsa.PublicKey:
		if bits := v.N.BitLen(); bits < leastRSABits || bits > mostRSABits {
			return key{}, fmt.Errorf("the RSA key has %d bits; it must have %d to %d", bits, leastRSABits, mostRSABits)
		}
		k.algorithms = rsaAlgorithms
	case *ecdsa.PublicKey:
		if algorithm, ok := curveAlgorithms[v.Params().Name]; ok {
			k.algorithms = []jose.SignatureAlgorithm{algorithm}
		}
	case ed25519.PublicKey:
		k.algorithms = []jose.SignatureAlgorithm{jose.EdDSA}
	}
	if k.algorithms == nil {
		return key{}, errors.New("the key must be RSA, Ed25519, or ECDSA on P-256, P-384 or P-521")
	}
	return k, nil
}

func (k key) isSecret() bool {
	_, ok := k.verifying.([]byte)
	return ok
}

// Keys is a set of keys. It never changes, and its zero value is empty.
type Keys struct{ keys []key }

func newKeys(keys []key) (Keys, error) {
	if len(keys) > mostKeys {
		return Keys{}, fmt.Errorf("there are %d keys; the limit is %d", len(keys), mostKeys)
	}
	alike := map[string]int{}
	for _, k := range keys {
		alike[k.id]++
		if alike[k.id] > mostTries {
			return Keys{}, fmt.Errorf("more than %d keys have the same id, or none; use a JWKS, with a kid for each", mostTries)
		}
	}
	return Keys{keys}, nil
}

// HasPrivate reports whether one of the keys is a private key.
func (s Keys) HasPrivate() bool {
	return slices.ContainsFunc(s.keys, func(k key) bool { return k.signing != nil && !k.isSecret() })
}

// named returns the keys that a token's key id may mean: those with that id, or else those with none.
// A token with no id may mean any.
func (s Keys) named(id string) []key {
	if id == "" {
		return slices.Clone(s.keys)
	}
	var same, anonymous []key
	for _, k := range s.keys {
		switch k.id {
		case id:
			same = append(same, k)
		case "":
			anonymous = append(anonymous, k)
		}
	}
	if same == nil {
		return anonymous
	}
	return same
}
