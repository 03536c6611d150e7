package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/frametide/frametide/internal/signed"
)

type tokenOptions struct {
	keyFile  string
	scope    signed.Scope
	lifetime time.Duration
}

func newTokenCommand() *cobra.Command {
	var o tokenOptions
	command := &cobra.Command{
		Use:   "token PLAYER",
		Short: "Sign a player's token, for development",
		Long: `Print a JWT whose subject is PLAYER, for a server that has --jwt-key-file. It calls no server.

Each flag is also an environment variable, so FRAMETIDE_JWT_KEY_FILE can give
one secret to both this command and 'frametide serve'.`,
		Example: `  openssl rand -hex 32 >jwt.secret
  frametide token ann --jwt-key-file jwt.secret >ann.token`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		PreRunE:           flagsFromEnvironment,
		RunE: func(command *cobra.Command, args []string) error {
			token, err := o.sign(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), token)
			return err
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.keyFile, "jwt-key-file", "", "`file` of the shared secret, or of a private key in PEM or as a JWK")
	flags.StringVar(&o.scope.Issuer, "jwt-issuer", "", "the token's `issuer` (iss)")
	flags.StringVar(&o.scope.Audience, "jwt-audience", "", "the token's `audience` (aud)")
	flags.DurationVar(&o.lifetime, "lifetime", time.Hour, "how long the token lets its player join")
	completeFlag(command, "jwt-issuer", cobra.NoFileCompletions)
	completeFlag(command, "jwt-audience", cobra.NoFileCompletions)
	completeFlag(command, "lifetime", cobra.FixedCompletions([]string{"10m", "1h", "24h"}, cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (o *tokenOptions) sign(player string) (string, error) {
	if o.keyFile == "" {
		return "", errors.New("give --jwt-key-file, a file of the shared secret or the private key")
	} else if o.lifetime <= 0 {
		return "", fmt.Errorf("--lifetime is %v; it must be positive, such as 1h", o.lifetime)
	}
	keys, err := signed.ReadKeys(o.keyFile)
	if err != nil {
		return "", fmt.Errorf("--jwt-key-file: %w", err)
	}
	return keys.Sign(player, o.scope, o.lifetime)
}
