package signedtest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"sync"
	"time"
)

// Object is a JSON object, such as a token's header or claims.
type Object = map[string]any

// RSAKey returns the first or the second of two keys, which are made once since that is slow.
func RSAKey(index int) *rsa.PrivateKey { return rsaKeys[index]() }

var rsaKeys = [...]func() *rsa.PrivateKey{sync.OnceValue(newRSAKey), sync.OnceValue(newRSAKey)}

func newRSAKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// JSON returns a value as JSON text.
func JSON(value any) string { return string(must(json.Marshal(value))) }

// Claims returns those of a token that player "ann" got just now, with some changes.
func Claims(changes Object) Object {
	claims := Object{"sub": "ann", "iat": time.Now().Unix(), "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims
}

// Assemble makes a token without the library that verifies it, so it may be any token at all.
func Assemble(header, claims Object, sign func(input []byte) []byte) string {
	encode := base64.RawURLEncoding.EncodeToString
	input := encode([]byte(JSON(header))) + "." + encode([]byte(JSON(claims)))
	return input + "." + encode(sign([]byte(input)))
}

// RS256 signs for [Assemble].
func RS256(key *rsa.PrivateKey) func([]byte) []byte {
	return func(input []byte) []byte {
		sum := sha256.Sum256(input)
		return must(rsa.SignPKCS1v15(nil, key, crypto.SHA256, sum[:]))
	}
}

// RSAToken returns a token that names its key, as an issuer's does.
func RSAToken(id string, key *rsa.PrivateKey, changes Object) string {
	return Assemble(Object{"alg": "RS256", "kid": id, "typ": "JWT"}, Claims(changes), RS256(key))
}

// JWK returns the public half of a key, as issuers publish it.
func JWK(id string, key *rsa.PrivateKey) Object {
	return Object{"kty": "RSA", "use": "sig", "alg": "RS256", "kid": id, "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(key.N.Bytes())}
}

// JWKS returns a set of keys as JSON text.
func JWKS(keys ...Object) string { return JSON(Object{"keys": keys}) }

// Issuer is an issuer's URL of keys. Until it is told otherwise it is down.
type Issuer struct {
	mu      sync.Mutex
	answer  http.HandlerFunc
	fetches int
}

// Answer sets how requests are answered, where nil is with status 503.
func (i *Issuer) Answer(answer http.HandlerFunc) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.answer = answer
}

// Publish answers requests with a text.
func (i *Issuer) Publish(body string) {
	i.Answer(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(body)) // A client may hang up on a long one.
	})
}

// Hang answers no request.
func (i *Issuer) Hang() {
	i.Answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
}

// Fetches counts the requests so far.
func (i *Issuer) Fetches() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.fetches
}

func (i *Issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	answer := i.answer
	i.fetches++
	i.mu.Unlock()
	if answer == nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	answer(w, r)
}
