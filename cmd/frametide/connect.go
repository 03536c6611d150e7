package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/cmd/frametide/internal/handshake"
	"github.com/frametide/frametide/internal/credential"
)

// connection is how a command reaches a server.
type connection struct {
	address, tokenFile        string
	useTLS, plaintextToken    bool
	caFile, certFile, keyFile string
	handshakes                handshake.Observer
	// notes is told when a session with a grace loses its connection, and when it resumes.
	notes io.Writer
}

// addFlags gives a command the flags of a connection. Its PreRunE should be flagsFromEnvironment.
func (c *connection) addFlags(command *cobra.Command, address string) {
	flags := command.Flags()
	flags.StringVar(&c.address, "addr", address, "`address` of the server")
	flags.StringVar(&c.tokenFile, "token-file", "", "`file` whose first token to send, in place of FRAMETIDE_TOKEN")
	flags.BoolVar(&c.useTLS, "tls", false, "connect over TLS, as any other --tls flag implies")
	flags.StringVar(&c.caFile, "tls-ca", "", "PEM `file` of the authorities to trust, in place of the system's")
	flags.StringVar(&c.certFile, "tls-cert", "", "PEM `file` of a client certificate")
	flags.StringVar(&c.keyFile, "tls-key", "", "PEM `file` of that certificate's key")
	flags.BoolVar(&c.plaintextToken, "plaintext-token", false, "allow sending the token beyond loopback without TLS")
}

func (c *connection) secure() bool {
	return c.useTLS || c.caFile != "" || c.certFile != "" || c.keyFile != ""
}

func (c *connection) tlsConfig() (config *tls.Config, err error) {
	config = &tls.Config{}
	if c.caFile != "" {
		if config.RootCAs, err = credential.ReadAuthorities(c.caFile); err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
	}
	if c.certFile != "" || c.keyFile != "" {
		pair, err := credential.ReadKeyPair(c.certFile, c.keyFile)
		if err != nil {
			return nil, err
		}
		// With Certificates, one from an authority that the server does not name would go unsent.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair, nil }
	}
	return config, nil
}

func (c *connection) token() (string, error) {
	if c.tokenFile == "" {
		token := strings.TrimSpace(os.Getenv("FRAMETIDE_TOKEN"))
		if err := credential.CheckToken(token); err != nil {
			return "", fmt.Errorf("FRAMETIDE_TOKEN: %w", err)
		}
		return token, nil
	}
	tokens, err := credential.ReadTokens(c.tokenFile)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	return tokens[0].Secret, nil
}

// credentials returns the transport, and the token if there is one.
func (c *connection) credentials() (_ grpc.DialOption, token string, err error) {
	transport := insecure.NewCredentials()
	if c.secure() {
		config, err := c.tlsConfig()
		if err != nil {
			return nil, "", err
		}
		transport = credentials.NewTLS(config)
	}
	if token, err = c.token(); token != "" && !c.secure() && !c.plaintextToken && !credential.IsLocal(c.address) {
		err = errors.New(explainPlaintext(c.address))
	}
	return grpc.WithTransportCredentials(c.handshakes.Wrap(transport)), token, err
}

// dialOptions returns the credentials for gRPC, which are good for this address alone.
func (c *connection) dialOptions() ([]grpc.DialOption, error) {
	transport, token, err := c.credentials()
	if err != nil || token == "" {
		return []grpc.DialOption{transport}, err
	}
	return []grpc.DialOption{transport, grpc.WithPerRPCCredentials(credential.Bearer{Token: token})}, nil
}

// admin returns a client of WorldService.
func (c *connection) admin() (*frametide.Admin, error) {
	options, err := c.dialOptions()
	if err != nil {
		return nil, err
	}
	return frametide.NewAdmin(c.address, frametide.WithDialOptions(options...))
}

// connect returns a session. The client gets the token as such, to guard it after a redirect.
func (c *connection) connect(ctx context.Context, options ...frametide.Option) (*frametide.Session, error) {
	transport, token, err := c.credentials()
	if err != nil {
		return nil, err
	}
	if c.plaintextToken {
		options = append(options, frametide.WithPlaintextToken())
	}
	options = append(options, frametide.WithDialOptions(transport), frametide.WithToken(token), frametide.WithoutTurns())
	return frametide.Connect(ctx, c.address, options...)
}
