package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
)

func newHealthCommand() *cobra.Command {
	var (
		server  connection
		listen  string
		timeout time.Duration
	)
	command := &cobra.Command{
		Use:   "health",
		Short: "Exit with 0 only if a server is serving",
		Long: `Ask a server for its health, and exit with 0 only if it is SERVING. No token is sent.

Without --addr it asks the server that 'serve' runs with the same environment: at
FRAMETIDE_LISTEN, and over TLS if FRAMETIDE_TLS_CERT is set.`,
		Args:    cobra.NoArgs,
		PreRunE: flagsFromEnvironment,
		RunE: func(command *cobra.Command, _ []string) error {
			own := server.address == ""
			server.address = cmp.Or(server.address, reachable(listen))
			ctx, cancel := context.WithTimeout(command.Context(), timeout)
			defer cancel()
			health, err := askHealth(ctx, &server, own)
			switch {
			case err != nil && ctx.Err() != nil:
				return fmt.Errorf("%s did not answer in %v", server.address, timeout)
			case err != nil:
				return errors.New(server.explain(err))
			case health != healthpb.HealthCheckResponse_SERVING:
				return fmt.Errorf("the server at %s is %v; its log says why", server.address, health)
			}
			fmt.Fprintln(command.OutOrStdout(), health)
			return nil
		},
	}
	command.Flags().SortFlags = false
	command.Flags().StringVar(&listen, "listen", defaultAddress, "`address` that this machine's server was given")
	command.Flags().DurationVar(&timeout, "timeout", 3*time.Second, "how long to wait for the answer")
	server.addFlags(command, "")
	return command
}

// reachable turns an address to listen on into one to dial.
func reachable(listen string) string {
	host, port, err := net.SplitHostPort(listen)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}

func askHealth(ctx context.Context, server *connection, own bool) (healthpb.HealthCheckResponse_ServingStatus, error) {
	transport := insecure.NewCredentials()
	if server.secure() {
		config, err := server.tlsConfig()
		if err != nil {
			return 0, err
		}
		// The certificate of this machine's server names its public address, and no secret is sent.
		config.InsecureSkipVerify = own && server.caFile == ""
		transport = credentials.NewTLS(config)
	}
	conn, err := grpc.NewClient(server.address, grpc.WithTransportCredentials(server.handshakes.Wrap(transport)))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	response, err := healthpb.NewHealthClient(conn).Check(ctx, &healthpb.HealthCheckRequest{})
	return response.GetStatus(), err
}
