package signed_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/frametide/frametide/internal/credential/credentialtest"
	"github.com/frametide/frametide/internal/signed"
	"github.com/frametide/frametide/internal/signed/signedtest"
)

type object = signedtest.Object

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func publicPEM(key crypto.PublicKey) string {
	return inPEM("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(key)))
}

func privatePEM(key crypto.Signer) string {
	return inPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}

// certificate is for a subject's key, and signed with an issuer's.
func certificate(subject string, key crypto.Signer, issuer string, issuerKey crypto.Signer) []byte {
	named := func(name string) *x509.Certificate { return &x509.Certificate{Subject: pkix.Name{CommonName: name}} }
	return must(x509.CreateCertificate(rand.Reader, named(subject), named(issuer), key.Public(), issuerKey))
}

func keysOf(t testing.TB, text string) signed.Keys {
	t.Helper()
	keys, err := signed.ReadKeys(credentialtest.File(t, text))
	if err != nil {
		t.Fatalf("%.60q: %v", text, err)
	}
	return keys
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	rsaKey, other := signedtest.RSAKey(0), signedtest.RSAKey(1)
	ecKey, edKey := must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), ed25519.NewKeyFromSeed(make([]byte, 32))
	public, secret := publicPEM(rsaKey.Public()), strings.Repeat("s3cret #", 4)
	secretJWK := signedtest.JSON(object{"kty": "oct", "k": base64.RawURLEncoding.EncodeToString([]byte(secret))})
	for signing, files := range map[string][]string{
		inPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)): {
			public, privatePEM(rsaKey), publicPEM(other.Public()) + public,
			inPEM("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&rsaKey.PublicKey)),
			"subject=CN=game\n" + inPEM("CERTIFICATE", certificate("game", rsaKey, "game", rsaKey)),
			signedtest.JSON(public), strings.ReplaceAll(public, "\n", " "), strings.Split(public, "-----")[2],
			signedtest.JSON(signedtest.JWK("a", rsaKey)),
			signedtest.JWKS(object{"kty": "unheard of"}, signedtest.JWK("a", other), signedtest.JWK("b", rsaKey)),
		},
		inPEM("EC PARAMETERS", []byte{6}) + inPEM("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ecKey))): {publicPEM(ecKey.Public())},
		signedtest.JSON(jose.JSONWebKey{Key: edKey, KeyID: "ed"}):                                          {publicPEM(edKey.Public()), privatePEM(edKey)},
		secretJWK: {secret},
	} {
		token := must(keysOf(t, signing).Sign("ann", signed.Scope{}, time.Hour))
		for _, text := range files {
			windows := strings.ReplaceAll(text+"\n", "\n", "\r\n")
			utf16 := "\xff\xfe" + strings.Join(strings.Split(windows, ""), "\x00") + "\x00"
			for _, saved := range []string{text, "\ufeff" + windows, "\n\t " + text + " \n\n", utf16} {
				if player, err := keysOf(t, saved).Verify(token, signed.Scope{}); player != "ann" {
					t.Errorf("%.60q gave %v", saved, err)
				}
			}
		}
	}
}

func TestABadKeyFileIsNamedButNotQuoted(t *testing.T) {
	t.Parallel()
	key := signedtest.RSAKey(0)
	public, der := publicPEM(key.Public()), must(x509.MarshalPKIXPublicKey(key.Public()))
	long := strings.Repeat("s3cret", 8)
	with := func(name, value string) string {
		jwk := signedtest.JWK("a", key)
		jwk[name] = value
		return signedtest.JWKS(jwk)
	}
	var many []object
	for i := range 101 {
		many = append(many, signedtest.JWK(fmt.Sprint(i), key))
	}
	ofBits := func(bits uint) string {
		return publicPEM(&rsa.PublicKey{N: new(big.Int).Lsh(big.NewInt(1), bits-1), E: 65537})
	}
	for want, files := range map[string][]string{
		"empty":                   {"", "\ufeff \r\n", `{"keys": []}`},
		"has 31 bytes and needs":  {long[:31] + "\n"},
		"not text":                {string(der), long + "\x00"},
		"alone on one line":       {"# the secret\n" + long},
		"in quotes":               {`"` + long + `"`},
		"not valid JSON, at byte": {"{" + long, "// keys\n" + with("use", "sig")},
		"not a JWKS":              {`{"issuer": "s3cret"}`, `{"keys": "s3cret"}`, `{}`, signedtest.JSON(object{"private_key": privatePEM(key)})},
		"not taken for a secret": {
			public[:200], strings.ReplaceAll(public[30:], "\n", ""), "key=" + base64.StdEncoding.EncodeToString(der),
			base64.RawURLEncoding.EncodeToString(der), hex.EncodeToString(der), signedtest.JSON(with("use", "sig")),
			"ssh-ed25519 AAAA" + long, "<RSAKeyValue>" + long, "https://example.com/.well-known/jwks.json",
		},
		"is damaged":             {inPEM("PUBLIC KEY", der[:100]), inPEM("OPENSSH PRIVATE KEY", []byte(long))},
		"is encrypted":           {inPEM("ENCRYPTED PRIVATE KEY", der)},
		"must have 2048 to 8192": {ofBits(2047), ofBits(8193)},
		"must be RSA, Ed25519":   {publicPEM(must(ecdsa.GenerateKey(elliptic.P224(), rand.Reader)).Public())},
		"use is not":             {with("use", "enc")},
		"alg must be one of":     {with("alg", "HS256"), with("alg", "none")},
		"the same id, or none":   {strings.Repeat(public, 5)},
		"the limit is 100":       {signedtest.JWKS(many...)},
	} {
		for _, text := range files {
			path := credentialtest.File(t, text)
			_, err := signed.ReadKeys(path)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%.60q gave %v, want %q", text, err, want)
			}
		}
	}
}

func TestTheAuthorityOfACertificateCannotSign(t *testing.T) {
	t.Parallel()
	game, authority := signedtest.RSAKey(0), signedtest.RSAKey(1)
	leaf, root := inPEM("CERTIFICATE", certificate("game", game, "root", authority)), inPEM("CERTIFICATE", certificate("root", authority, "root", authority))
	for _, chain := range []string{leaf + root, root + leaf} {
		keys := keysOf(t, chain)
		wantPlayer(t, keys, signedtest.RSAToken("", game, nil), signed.Scope{}, "ann")
		wantRefusal(t, keys, signedtest.RSAToken("", authority, nil), signed.Scope{}, "signature is wrong")
	}
}
