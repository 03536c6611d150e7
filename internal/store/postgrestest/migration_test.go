//go:build linux

package postgrestest_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/frametide/frametide/internal/servicetest"
	"github.com/frametide/frametide/internal/store"
	"github.com/frametide/frametide/internal/store/storetest"
)

// dyingClient is a proxy that passes on only so many of its client's writes, as if that were then killed. end
// waits until the database has done all that it was sent.
func dyingClient(t *testing.T, database string, writes int64) (address string, end func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var (
		passed  atomic.Int64
		running sync.WaitGroup
	)
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", database)
			if err != nil {
				t.Error(err)
				return
			}
			running.Go(func() {
				defer server.Close()
				defer client.Close()
				_, _ = io.Copy(client, server) // Either end may have gone.
				_, _ = io.Copy(io.Discard, server)
			})
			running.Go(func() {
				defer server.(*net.TCPConn).CloseWrite() //nolint:errcheck // The database may have hung up first.
				for piece := make([]byte, 1<<16); ; {
					n, err := client.Read(piece)
					if err != nil || passed.Add(1) > writes {
						return
					}
					_, _ = server.Write(piece[:n])
				}
			})
		}
	})
	return listener.Addr().String(), func() { listener.Close(); running.Wait() }
}

func migrationIsKilledAtEachStep(t *testing.T, server *servicetest.Postgres) {
	s, changes := site{t, server.NewSchema(t)}, storetest.Migration()
	first, conn := s.connect(nil), servicetest.Connect(t, s.url)
	for writes := int64(0); ; writes++ {
		must(t, first.Create("w", store.Header{Settings: []byte("old")}))
		must(t, open(t, first, "w").Commit(changes[0]))
		_, err := conn.Exec(ctx, `DROP TABLE frametide_state`) // The first release has none.
		must(t, err)

		address, end := dyingClient(t, server.Address, writes)
		killed := migrate(strings.Replace(s.url, server.Address, address, 1)+"&sslmode=disable", changes[1])
		end()
		format := storetest.WantWholeMigration(t, s)
		if killed == nil {
			if format != 2 || writes < 10 {
				t.Errorf("a migration of %d writes left format %d", writes, format)
			}
			return
		}
		if writes == 200 {
			t.Fatal(killed)
		}
		must(t, first.Erase("w"))
	}
}

func migrate(url string, change store.Change) error {
	p, err := store.OpenPostgres(ctx, store.PostgresConfig{URL: url})
	if err != nil {
		return err
	}
	world, _, err := p.Open(ctx, "w")
	if err == nil {
		err = world.Commit(change)
	}
	return errors.Join(err, p.Close())
}
