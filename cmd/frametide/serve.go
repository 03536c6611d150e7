package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frametide/frametide/server"
)

// defaultAddress is where a server listens, and where the other commands look for one.
const defaultAddress = "127.0.0.1:7700"

const defaultHTTPAddress = "127.0.0.1:7701"

type serveOptions struct {
	listen, http  string
	logLevel      slog.Level
	exitWithStdin bool
	config        server.Config
	cluster       clusterOptions
	generators    []string
	limits        map[string]*uint64
}

func newServeCommand() *cobra.Command {
	o := serveOptions{limits: map[string]*uint64{}}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server, with a persistent real-time world named "default".

Each flag is also an environment variable: --listen is FRAMETIDE_LISTEN.
Port 0 picks a free port, and the addresses in use are logged.
SIGHUP reloads the tokens, keys and certificates.
With --etcd and --postgres, any number of servers act as one.`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, _ []string) error {
			o.config.Logger = slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: o.logLevel}))
			ctx := command.Context()
			if o.exitWithStdin {
				// The parent may have taken the log's reader with it, and SIGPIPE would then cut the shutdown short.
				signal.Ignore(syscall.SIGPIPE)
				ctx = untilInputEnds(ctx, command.InOrStdin())
			}
			o.config.Limits = o.givenLimits(command.Flags())
			defer boundGarbage(*o.limits["max-memory-bytes"])()
			return o.serve(ctx)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.listen, "listen", defaultAddress, "`address` for gRPC, with reflection and health")
	flags.StringVar(&o.http, "http", defaultHTTPAddress, "`address` for WebSocket sessions, metrics, health and profiles, or \"\" for none")
	flags.StringVar(&o.config.DataDir, "data", "./frametide-data", "`folder` of the saved worlds, or \"\" to save nothing")
	flags.StringVar(&o.config.AssetDir, "assets", "", "`folder` that load_asset and load_scene read")
	flags.StringVar(&o.config.RecordDir, "record", "", "`folder` in which to record each run of a world, for 'frametide replay'; the files hold players' data")
	flags.StringSliceVar(&o.generators, "generator", nil, "a TerrainService that worlds may name as their generator, as `NAME=HOST:PORT`; repeat it for more")
	flags.StringVar(&o.config.AdminTokenFile, "admin-token-file", "", "`file` of the admins' tokens, one a line")
	flags.StringVar(&o.config.PlayerTokenFile, "player-token-file", "", "`file` of the players' tokens, one a line")
	flags.StringVar(&o.config.JWTKeyFile, "jwt-key-file", "", "`file` that verifies players' signed tokens: a PEM public key or certificate, a JWKS, or a shared secret")
	flags.StringVar(&o.config.JWKSURL, "jwt-jwks-url", "", "https `URL` of the keys that verify players' signed tokens")
	flags.StringVar(&o.config.JWTIssuer, "jwt-issuer", "", "the `issuer` (iss) that a signed token must have")
	flags.StringVar(&o.config.JWTAudience, "jwt-audience", "", "an `audience` (aud) that a signed token must have")
	flags.BoolVar(&o.config.Insecure, "insecure", false, "allow listening beyond loopback without tokens, so that anyone who connects is an admin")
	flags.StringVar(&o.config.TLSCertFile, "tls-cert", "", "PEM `file` of the certificate chain, for TLS on both ports")
	flags.StringVar(&o.config.TLSKeyFile, "tls-key", "", "PEM `file` of the certificate's key")
	flags.StringVar(&o.config.TLSClientCAFile, "tls-client-ca", "", "PEM `file` of authorities; every client then needs a certificate from one")
	flags.StringSliceVar(&o.config.AllowedOrigins, "allow-origin", nil, "other web `origins` that may open a WebSocket, such as http://localhost:5173")
	flags.StringSliceVar(&o.config.AllowedHosts, "allow-host", nil, "other `names` than localhost by which a loopback --http may be reached")
	flags.DurationVar(&o.config.Heartbeat, "heartbeat", 0, "`interval` of gRPC sessions' own heartbeats, such as 5s, for a server behind a proxy")
	o.cluster.addFlags(flags)
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "least `level` to log: debug, info, warn or error")
	flags.BoolVar(&o.exitWithStdin, "exit-with-stdin", false, "shut down when standard input ends, so that the server does not outlive the process that holds its pipe")
	for _, limit := range server.Limits() {
		o.limits[limit.Name] = flags.Uint64(limit.Name, limit.Default, limit.Usage)
	}
	return command
}

// givenLimits leaves out the limits that have their defaults, since some of those follow other limits.
func (o *serveOptions) givenLimits(flags *pflag.FlagSet) map[string]uint64 {
	given := map[string]uint64{}
	for name, value := range o.limits {
		if flags.Changed(name) {
			given[name] = *value
		}
	}
	return given
}

// parseGenerators returns the addresses that --generator gives, by name.
func parseGenerators(values []string) (map[string]string, error) {
	addresses := map[string]string{}
	for _, value := range values {
		name, address, _ := strings.Cut(value, "=")
		switch {
		case address == "":
			return nil, fmt.Errorf("--generator is %q; it must be NAME=HOST:PORT", value)
		case addresses[name] != "":
			return nil, fmt.Errorf("--generator names %q twice", name)
		}
		addresses[name] = address
	}
	return addresses, nil
}

func (o *serveOptions) serve(ctx context.Context) (err error) {
	o.config.TerrainServices, err = parseGenerators(o.generators)
	if err != nil {
		return err
	}
	grpcListener, err := listen("--listen", o.listen)
	if err != nil {
		return err
	}
	defer grpcListener.Close()
	var httpListener net.Listener
	if o.http != "" {
		if httpListener, err = listen("--http", o.http); err != nil {
			return err
		}
		defer httpListener.Close()
	}
	if o.config.Cluster, err = o.cluster.resolve(grpcListener, httpListener); err != nil {
		return err
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	s, err := server.New(o.config)
	if err != nil {
		return err
	}
	served := make(chan error, 1)
	go func() { served <- s.Serve(grpcListener, httpListener) }()
	for {
		select {
		case <-hangups:
			_ = s.Reload() // It logs its error, and the server goes on as it was.
			continue
		case err = <-served:
		case <-ctx.Done():
		}
		return errors.Join(err, s.Shutdown(context.WithoutCancel(ctx)))
	}
}

// untilInputEnds discards an input, and returns a context that is cancelled when the input ends or fails.
func untilInputEnds(ctx context.Context, input io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, input)
	}()
	return ctx
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give %s a free HOST:PORT, or port 0 to have one picked", err, flag)
	}
	return listener, nil
}
