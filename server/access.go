package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/frametide/frametide/internal/signed"
	"github.com/frametide/frametide/server/internal/access"
	"github.com/frametide/frametide/server/internal/limits"
)

// mostHeaderBytes has room for the longest token, in base64, and a browser's cookies.
const mostHeaderBytes = 16 << 10

// security is who may get in, and how they prove it.
type security struct {
	insecure       bool
	tokens         access.Tokens
	issuer         access.Issuer
	certificates   access.Certificates
	reloading      sync.Mutex
	gate           *access.Gate
	hosts, origins allowed
}

func (s *security) load(config Config, inForce *limits.Limits, logger *slog.Logger) error {
	s.insecure = config.Insecure
	s.tokens = access.Tokens{AdminFile: config.AdminTokenFile, PlayerFile: config.PlayerTokenFile}
	s.certificates = access.Certificates{CertFile: config.TLSCertFile, KeyFile: config.TLSKeyFile, ClientCAFile: config.TLSClientCAFile}
	s.issuer = access.Issuer{KeyFile: config.JWTKeyFile, KeysURL: config.JWKSURL, Scope: signed.Scope{Issuer: config.JWTIssuer, Audience: config.JWTAudience}}
	s.gate = access.NewGate(&s.tokens, &s.issuer, inForce)
	var hostsErr, originsErr error
	s.hosts, hostsErr = parseHosts(config.AllowedHosts)
	s.origins, originsErr = parseOrigins(config.AllowedOrigins)
	if s.issuer.Enabled() && config.AdminTokenFile == "" {
		logger.Warn("nobody is an admin, so nobody can give a world the rules that signed players need; give --admin-token-file")
	}
	return errors.Join(hostsErr, originsErr, s.tokens.Load(), s.issuer.Open(logger), s.certificates.Load())
}

// Reload reads the token files again, the JWT keys and the TLS files. Sessions whose token has left its file, or is no
// longer an admin's, end with TOKEN_REVOKED. If a token file is bad the old tokens stay, and
// likewise the keys and the certificates. Reload logs the error that it returns.
func (s *Server) Reload() error { return s.security.reload(s.env.Logger) }

func (s *security) reload(logger *slog.Logger) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	tokensErr, keysErr, certificatesErr := s.tokens.Load(), s.issuer.Reload(logger), s.certificates.Load()
	if tokensErr != nil {
		logger.Error("keeping the old tokens", "error", tokensErr)
	}
	if keysErr != nil {
		logger.Error("keeping the old JWT keys", "error", keysErr)
	}
	if certificatesErr != nil {
		logger.Error("keeping the old certificates", "error", certificatesErr)
	}
	err := errors.Join(tokensErr, keysErr, certificatesErr)
	if err == nil {
		logger.Info("reloaded")
	}
	return err
}

// checkExposure refuses a listener that would make strangers admins.
func (s *security) checkExposure(listener net.Listener, logger *slog.Logger) error {
	address, ok := listener.Addr().(*net.TCPAddr)
	switch {
	case !ok || address.IP.IsLoopback():
	case s.gate.Open() && !s.insecure:
		return fmt.Errorf("refusing to listen on %v: anyone who can reach it would be an admin; "+
			"give --admin-token-file, listen on 127.0.0.1, or allow it with --insecure", address)
	case !s.gate.Open() && !s.certificates.Enabled():
		logger.Warn("tokens will cross the network in plain text; give --tls-cert and --tls-key, unless a proxy adds TLS", "address", address.String())
	}
	return nil
}
