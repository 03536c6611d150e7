package frametidetest

import (
	"cmp"

	frametide "github.com/frametide/frametide/clients/go"
	"github.com/frametide/frametide/server"
)

// An Option configures [New].
type Option func(*options)

type options struct {
	addr   string
	assets string
	server *server.Config
	config frametide.WorldConfig
	client []frametide.Option

	players        *frametide.PlayerRules
	seed           *uint64
	allowOutOfTurn bool
	from           string
	recorded       *recordedFrame
	requestBytes   uint64 // that the recording needs, if the default might not do
	host           *host  // of the world that is copied, if that is the kit's
}

// WithAddr puts the world on the server at addr, or in process if addr is
// empty, whatever FRAMETIDE_TEST_ADDR says.
func WithAddr(addr string) Option {
	return func(o *options) { o.addr = addr }
}

// WithConfig sets the world's rates and terrain. The world is manual whatever
// the config says. A persistent one in process gets a temporary data folder: see
// [World.Restart].
func WithConfig(config frametide.WorldConfig) Option {
	return func(o *options) { o.config = config }
}

// WithPlayers gives the world rules, for [World.JoinPlayer]. It puts the world in
// process, on a server with a key that the kit makes. The kit's other sessions are admins.
func WithPlayers(rules frametide.PlayerRules) Option {
	return func(o *options) { o.players = &rules }
}

// WithAssets gives the world's server an asset folder, such as "testdata". It
// puts the world in process, since a running server has a folder of its own.
func WithAssets(folder string) Option {
	return func(o *options) { o.assets = folder }
}

// WithServer puts the world in process on a server with this config, such as one
// with [server.Config.Functions] to test.
func WithServer(config server.Config) Option {
	return func(o *options) { o.server = &config }
}

// WithClientOptions passes options, such as credentials, to every connection.
func WithClientOptions(opts ...frametide.Option) Option {
	return func(o *options) { o.client = append(o.client, opts...) }
}

// WithLockstep makes the world's frames wait for its bots to finish reacting. A
// seed of 0 applies their requests in the order of their names, and any other
// shuffles them. To set the patience too, use [WithConfig].
func WithLockstep(seed uint64) Option {
	return func(o *options) { o.seed = &seed }
}

// AllowOutOfTurn lets a test pass although a bot sent a request when nothing had
// woken it, such as from a wall-clock timer. The frame of such a request varies.
func AllowOutOfTurn() Option {
	return func(o *options) { o.allowOutOfTurn = true }
}

// WithFrom starts the world as a copy of one that its server has. To copy
// another test world, see [World.Copy].
func WithFrom(source string) Option {
	return func(o *options) { o.from = source }
}

func (o options) worldConfig() frametide.WorldConfig {
	config := o.config
	config.Manual = true
	config.Players = cmp.Or(o.players, config.Players)
	if o.seed != nil {
		config.Lockstep = &frametide.Lockstep{Seed: *o.seed}
		if o.config.Lockstep != nil {
			config.Lockstep.Patience = o.config.Lockstep.Patience
		}
	}
	return config
}
