package signed

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
)

var errNotJWKS = errors.New(`the JSON is not a JWKS, which has a list named "keys"`)

// parseJSON reads a JWKS, one JWK, or Firebase's map from key ids to PEM certificates. It leaves out
// the keys that cannot verify tokens, and fails if that is all of them.
func parseJSON(data []byte, published bool) ([]key, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		// The decoder's message would quote the text, which may be a secret.
		if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
			return nil, fmt.Errorf("this is not valid JSON, at byte %d", syntax.Offset)
		}
		return nil, errNotJWKS
	}
	var entries []json.RawMessage
	switch {
	case members["kty"] != nil:
		entries = append(entries, data)
	case members["keys"] == nil:
		return parseCertificates(members)
	case json.Unmarshal(members["keys"], &entries) != nil:
		return nil, errNotJWKS
	case len(entries) > mostKeys:
		return nil, fmt.Errorf("there are %d keys; the limit is %d", len(entries), mostKeys)
	}
	var keys []key
	var firstErr error
	for _, entry := range entries {
		k, err := parseJWK(entry)
		if err == nil && published && k.signing != nil {
			err = errors.New("the key is a secret or a private key, with which anyone who fetches it could sign")
		}
		if err == nil {
			keys = append(keys, k)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	if keys == nil {
		return nil, fmt.Errorf("no key can verify tokens: %w", cmp.Or(firstErr, errors.New("the list is empty")))
	}
	return keys, nil
}

func parseJWK(data []byte) (key, error) {
	var jwk jose.JSONWebKey
	if err := jwk.UnmarshalJSON(data); err != nil {
		return key{}, errors.New(`the key is malformed, or its kty is not "RSA", "EC", "OKP" or "oct"`)
	}
	if jwk.Use != "" && jwk.Use != "sig" {
		return key{}, errors.New(`the key's use is not "sig"`)
	}
	k, err := newKey(jwk.Key)
	if err != nil {
		return key{}, err
	}
	if algorithm := jose.SignatureAlgorithm(jwk.Algorithm); algorithm != "" {
		if !slices.Contains(k.algorithms, algorithm) {
			return key{}, fmt.Errorf("the key's alg must be one of %v", k.algorithms)
		}
		k.algorithms = []jose.SignatureAlgorithm{algorithm}
	}
	k.id = jwk.KeyID
	return k, nil
}

func parseCertificates(members map[string]json.RawMessage) ([]key, error) {
	var keys []key
	for _, id := range slices.Sorted(maps.Keys(members)) {
		var text string
		if json.Unmarshal(members[id], &text) != nil || !strings.HasPrefix(text, "-----BEGIN CERTIFICATE-----") {
			return nil, errNotJWKS
		}
		chain, err := parsePEM(text)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key{id: id, algorithms: chain[0].algorithms, verifying: chain[0].verifying})
	}
	if keys == nil {
		return nil, errNotJWKS
	}
	return keys, nil
}
