package signed_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frametide/frametide/internal/signed"
	"github.com/frametide/frametide/internal/signed/signedtest"
)

func wantPlayer(t *testing.T, keys signed.Keys, token string, scope signed.Scope, want string) {
	t.Helper()
	if player, err := keys.Verify(token, scope); player != want || err != nil {
		t.Errorf("got %q and %v, want %q", player, err, want)
	}
}

func wantRefusal(t *testing.T, keys signed.Keys, token string, scope signed.Scope, want string) {
	t.Helper()
	if player, err := keys.Verify(token, scope); player != "" || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %q and %v, want %q", player, err, want)
	}
}

func hs256(secret string) func([]byte) []byte {
	return func(input []byte) []byte {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(input)
		return mac.Sum(nil)
	}
}

func TestClaims(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		keys, now, scope := keysOf(t, signedtest.Secret), time.Now().Unix(), signed.Scope{Issuer: "studio", Audience: "game"}
		token := func(changes object) string {
			claims := signedtest.Claims(changes)
			for name, value := range (object{"iss": "studio", "aud": "game"}) {
				if _, changed := changes[name]; !changed {
					claims[name] = value
				}
			}
			return signedtest.Assemble(object{"alg": "HS256"}, claims, hs256(signedtest.Secret))
		}
		for _, changes := range []object{
			nil, {"iat": nil}, {"exp": now - 60}, {"exp": float64(now) + 0.5}, {"nbf": now + 60, "iat": now + 60}, {"aud": []string{"web", "game"}},
		} {
			wantPlayer(t, keys, token(changes), scope, "ann")
		}
		for _, id := range []string{"auth0|123", "google-oauth2|1", "a.b+c@example.com", "Zoë 7", strings.Repeat("x", 128)} {
			wantPlayer(t, keys, token(object{"sub": id}), scope, id)
		}
		for want, cases := range map[string][]object{
			"expired 1m1s ago":     {{"exp": now - 61}},
			"when it expires":      {{"exp": nil}},
			"not valid yet":        {{"nbf": now + 61}, {"iat": now + 61}},
			`not "studio"`:         {{"iss": nil}, {"iss": "studio/"}, {"iss": "s3cret"}},
			`not include "game"`:   {{"aud": nil}, {"aud": []string{}}, {"aud": []string{"games", "s3cret"}}},
			"claims are malformed": {{"sub": 7}, {"exp": "s3cret"}, {"exp": 1e300}, {"aud": 7}},
			"id is empty":          {{"sub": nil}, {"sub": ""}, {"sub": nil, "Sub": "ann"}},
			"for a pattern":        {{"sub": "a/b"}, {"sub": "*"}, {"sub": "{player}"}, {"sub": "a}"}},
			"not printable":        {{"sub": "a\nb"}, {"sub": "a\x00"}, {"sub": "a\u0085"}, {"sub": "a\xff"}},
			"the limit is 128":     {{"sub": strings.Repeat("x", 129)}},
			"the limit is 4096":    {{"padding": strings.Repeat("x", 4096)}},
		} {
			for _, changes := range cases {
				wantRefusal(t, keys, token(changes), scope, want)
			}
		}
		wantPlayer(t, keys, token(object{"iss": "anyone", "aud": "anything"}), signed.Scope{}, "ann")
	})
}

func TestTheKeyDecidesTheAlgorithm(t *testing.T) {
	t.Parallel()
	key, stranger, claims := signedtest.RSAKey(0), signedtest.RSAKey(1), signedtest.Claims(nil)
	public, unsigned := publicPEM(key.Public()), func([]byte) []byte { return nil }
	good := signedtest.RSAToken("a", key, nil)
	parts, forged := strings.Split(good, "."), strings.Split(signedtest.RSAToken("a", stranger, object{"sub": "bob"}), ".")
	for _, file := range []string{public, signedtest.JWKS(signedtest.JWK("a", key))} {
		keys := keysOf(t, file)
		wantPlayer(t, keys, good, signed.Scope{}, "ann")
		refused := func(header object, sign func([]byte) []byte, want string) {
			t.Helper()
			wantRefusal(t, keys, signedtest.Assemble(header, claims, sign), signed.Scope{}, want)
		}
		for _, algorithm := range []string{"none", "None", "", "s3cret"} {
			refused(object{"alg": algorithm}, unsigned, "unsigned")
		}
		for _, secret := range []string{file, strings.TrimSpace(file), string(must(x509.MarshalPKIXPublicKey(key.Public())))} {
			refused(object{"alg": "HS256", "kid": "a"}, hs256(secret), "HS256, which the server's key is not for")
		}
		wantRefusal(t, keys, "..", signed.Scope{}, "unsigned")
		refused(object{"alg": "RS256"}, unsigned, "signature is wrong")
		refused(object{"alg": "RS256", "jwk": signedtest.JWK("a", stranger)}, signedtest.RS256(stranger), "signature is wrong")
		refused(object{"alg": "RS256", "crit": []string{"s3cret"}, "s3cret": 1}, signedtest.RS256(key), "token's")
		wantRefusal(t, keys, parts[0]+"."+forged[1]+"."+parts[2], signed.Scope{}, "signature is wrong")
		for _, token := range []string{"s3cret", "s3cret.s3cret.s3cret", good + ".a.b"} {
			wantRefusal(t, keys, token, signed.Scope{}, "not a signed JWT")
		}
	}
	wantRefusal(t, keysOf(t, signedtest.Secret), good, signed.Scope{}, "RS256, which")
	other := signedtest.Assemble(object{"alg": "PS256"}, claims, unsigned)
	wantRefusal(t, keysOf(t, signedtest.JWKS(signedtest.JWK("a", key))), other, signed.Scope{}, "PS256, which")
}

func TestATokenIsTriedWithFewKeys(t *testing.T) {
	t.Parallel()
	key := signedtest.RSAKey(0)
	var set []object
	for i := range 5 {
		set = append(set, signedtest.JWK(fmt.Sprint(i), key))
	}
	keys := keysOf(t, signedtest.JWKS(set...))
	wantPlayer(t, keys, signedtest.RSAToken("4", key, nil), signed.Scope{}, "ann")
	wantRefusal(t, keys, signedtest.RSAToken("", key, nil), signed.Scope{}, "must name its key")
	wantRefusal(t, keys, signedtest.RSAToken("s3cret", key, nil), signed.Scope{}, "does not know")
}

// The keys and claims have the shapes that these issuers use.
func TestTokensOfUnityFirebaseAndAuth0(t *testing.T) {
	t.Parallel()
	key, next, now := signedtest.RSAKey(0), signedtest.RSAKey(1), time.Now().Unix()
	own, nexts := certificate("issuer", key, "issuer", key), certificate("issuer", next, "issuer", next)
	withChain := signedtest.JWK("k", key)
	withChain["x5c"] = []string{base64.StdEncoding.EncodeToString(own)}
	jwks := signedtest.JWKS(signedtest.JWK("next", next), signedtest.JWK("k", key))
	firebase := object{"iss": "https://securetoken.google.com/quest", "aud": "quest", "sub": "Xq3Lr9TzWbN1cVd8KfYh2MsPa6E4", "auth_time": now, "firebase": object{"sign_in_provider": "anonymous"}}
	for name, c := range map[string]struct {
		published, kind, audience string
		claims                    object
	}{
		"Unity": {jwks, "JWT", "upid:0-1", object{
			"iss": "https://player-auth.services.api.unity.com", "aud": []string{"idd:0-2", "envName:production", "envId:0-3", "upid:0-1"},
			"sub": "Hd7Rk2LmQp9Xw4Zt6Bn1Vc8Ys3Fg", "nbf": now, "project_id": "0-1", "sign_in_provider": "anonymous",
		}},
		"Firebase's JWKS":         {jwks, "JWT", "quest", firebase},
		"Firebase's certificates": {signedtest.JSON(object{"k": inPEM("CERTIFICATE", own), "next": inPEM("CERTIFICATE", nexts)}), "JWT", "quest", firebase},
		"Auth0": {signedtest.JWKS(withChain, signedtest.JWK("next", next)), "at+jwt", "https://quest.example.com", object{
			"iss": "https://quest.auth0.com/", "aud": []string{"https://quest.example.com", "https://quest.auth0.com/userinfo"}, "sub": "auth0|123", "scope": "openid",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var issuer signedtest.Issuer
			issuer.Publish(c.published)
			keys, _ := fetchOnLoopback(t, &issuer)
			token := signedtest.Assemble(object{"alg": "RS256", "kid": "k", "typ": c.kind}, signedtest.Claims(c.claims), signedtest.RS256(key))
			scope := signed.Scope{Issuer: c.claims["iss"].(string), Audience: c.audience}
			wantPlayer(t, keys, token, scope, c.claims["sub"].(string))
			scope.Audience = "another game"
			wantRefusal(t, keys, token, scope, "audience")
		})
	}
}

func BenchmarkVerifyRS256(b *testing.B) {
	key := signedtest.RSAKey(0)
	keys, token := keysOf(b, publicPEM(key.Public())), signedtest.RSAToken("a", key, nil)
	for b.Loop() {
		must(keys.Verify(token, signed.Scope{}))
	}
}
