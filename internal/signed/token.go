package signed

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/frametide/frametide/internal/credential"
	"github.com/frametide/frametide/internal/playerid"
)

// clockSkew is how far the issuer's clock may be from the server's.
const clockSkew = time.Minute

var (
	// ErrNotJWT is the error of a token that does not have the three parts of a signed one.
	ErrNotJWT = errors.New("the token is not a signed JWT")
	// ErrUnknownKey is the error of a token whose key is not in the set. Its signature has not been checked.
	ErrUnknownKey = errors.New("the token is signed with a key that this server does not know (kid)")
)

// Scope says who issues tokens, and for whom. An empty field is not written, and not checked.
type Scope struct{ Issuer, Audience string }

// Sign returns a player's token, signed with the first private key or secret.
func (s Keys) Sign(player string, scope Scope, lifetime time.Duration) (string, error) {
	if err := checkPlayer(player); err != nil {
		return "", err
	}
	i := slices.IndexFunc(s.keys, func(k key) bool { return k.signing != nil })
	if i < 0 {
		return "", errors.New("a public key cannot sign; give the private key or the shared secret")
	}
	k, now := s.keys[i], time.Now()
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: k.algorithms[0], Key: jose.JSONWebKey{Key: k.signing, KeyID: k.id}},
		new(jose.SignerOptions).WithType("JWT"))
	if err != nil {
		return "", err
	}
	claims := jwt.Claims{Subject: player, Issuer: scope.Issuer, IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(lifetime))}
	if scope.Audience != "" {
		claims.Audience = jwt.Audience{scope.Audience}
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		return "", err
	}
	return token, credential.CheckToken(token)
}

// Verify returns the id of the player whom a token names.
func (s Keys) Verify(token string, scope Scope) (player string, err error) {
	if strings.Count(token, ".") != 2 {
		return "", ErrNotJWT
	}
	if err := credential.CheckToken(token); err != nil {
		return "", err
	}
	// The library's errors are not passed on, since they may quote the token.
	parsed, err := jwt.ParseSigned(token, allAlgorithms)
	if unexpected := new(jose.ErrUnexpectedSignatureAlgorithm); errors.As(err, &unexpected) {
		return "", errors.New("the token is unsigned, or its algorithm is unknown (alg)")
	} else if err != nil {
		return "", ErrNotJWT
	}
	keys, err := s.candidates(parsed.Headers[0])
	if err != nil {
		return "", err
	}
	for _, k := range keys {
		var claims jwt.Claims
		err = parsed.Claims(k.verifying, &claims)
		if err == nil {
			return playerOf(claims, scope)
		} else if !errors.Is(err, jose.ErrCryptoFailure) {
			return "", errors.New("the token's header or claims are malformed; sub and iss must be strings, and exp, nbf and iat numbers")
		}
	}
	return "", errors.New("the token's signature is wrong")
}

// candidates returns the keys that may have signed a token. Keys and URLs in the header count for nothing.
func (s Keys) candidates(header jose.Header) ([]key, error) {
	keys := s.named(header.KeyID)
	if len(keys) == 0 {
		return nil, ErrUnknownKey
	}
	algorithm := jose.SignatureAlgorithm(header.Algorithm)
	keys = slices.DeleteFunc(keys, func(k key) bool { return !slices.Contains(k.algorithms, algorithm) })
	if len(keys) == 0 {
		return nil, fmt.Errorf("the token is signed with %s, which the server's key is not for (alg)", algorithm)
	} else if len(keys) > mostTries {
		return nil, errors.New("the token must name its key, since the server has many (kid)")
	}
	return keys, nil
}

// playerOf checks the claims of a token whose signature is right.
func playerOf(claims jwt.Claims, scope Scope) (string, error) {
	expected := jwt.Expected{Issuer: scope.Issuer, Time: time.Now()}
	if scope.Audience != "" {
		expected.AnyAudience = jwt.Audience{scope.Audience}
	}
	switch err := claims.ValidateWithLeeway(expected, clockSkew); {
	case errors.Is(err, jwt.ErrInvalidIssuer):
		return "", fmt.Errorf("the token's issuer is not %q (iss)", scope.Issuer)
	case errors.Is(err, jwt.ErrInvalidAudience):
		return "", fmt.Errorf("the token's audience does not include %q (aud)", scope.Audience)
	case errors.Is(err, jwt.ErrExpired):
		return "", fmt.Errorf("the token expired %v ago (exp)", expected.Time.Sub(claims.Expiry.Time()).Truncate(time.Second))
	case err != nil:
		return "", fmt.Errorf("the token is not valid yet (nbf, iat); the server's clock says %s", expected.Time.UTC().Format(time.RFC3339))
	case claims.Expiry == nil:
		return "", errors.New("the token must say when it expires (exp)")
	}
	if err := checkPlayer(claims.Subject); err != nil {
		return "", err
	}
	return claims.Subject, nil
}

func checkPlayer(id string) error {
	if err := playerid.Check(id); err != nil {
		return fmt.Errorf("the player's id %w (sub)", err)
	}
	return nil
}
