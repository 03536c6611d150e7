//go:build linux

package servicetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/frametide/frametide/internal/credential/credentialtest"
)

// Password is that of each service's user. It is easy to find in a log.
const Password = "open-sesame"

// nobody runs PostgreSQL in place of root, which it refuses to be.
const nobody = 65534

// Postgres is a PostgreSQL server with one user, "frametide".
type Postgres struct {
	*Process
	Address string
	data    string
	schemas atomic.Int32
}

// StartPostgres starts a new one. With an authority it takes only TLS.
func StartPostgres(t testing.TB, authority *credentialtest.Identity) *Postgres {
	t.Helper()
	initdb, postgres := program(t, "initdb"), program(t, "postgres")
	folder, err := os.MkdirTemp("", "frametide-postgres-") //nolint:usetesting // Another user cannot enter a test's own folder.
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(folder)) })
	var user *syscall.Credential
	own := func(path string) string {
		if os.Geteuid() == 0 {
			user = &syscall.Credential{Uid: nobody, Gid: nobody}
			Must(t, os.Chown(path, nobody, nobody))
		}
		return path
	}
	write := func(name, text string) string {
		Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return own(filepath.Join(folder, name))
	}
	data := filepath.Join(own(folder), "data")

	setUp := NewProcess(t, initdb, "-D", data, "-U", "frametide", "--pwfile", write("password", Password), "--no-sync", "--locale=C", "-A", "scram-sha-256")
	setUp.user = user
	if setUp.Start(); setUp.Wait() != 0 {
		t.Fatal("initdb failed")
	}

	p := &Postgres{Address: FreeAddress(t), data: data}
	_, port, _ := net.SplitHostPort(p.Address)
	args, transport := []string{"-D", data, "-h", Host, "-p", port, "-k", "", "-c", "shared_buffers=32MB"}, "host"
	if _, measuring := t.(*testing.B); !measuring {
		args = append(args, "-F") // Only a crash of the machine needs fsync, and recovery would sync every file.
	}
	if authority != nil {
		id := authority.Peer(t, Host)
		args, transport = append(args, "-l", "-c", "ssl_cert_file="+write("cert", id.CertPEM), "-c", "ssl_key_file="+write("key", id.KeyPEM)), "hostssl"
	}
	p.Process = NewProcess(t, postgres, append(args, "-c", "hba_file="+write("hba", transport+" all all 127.0.0.0/8 scram-sha-256\n"))...)
	p.user = user
	p.Start()
	t.Cleanup(p.Crash) // SIGKILL would leave its children and its shared memory behind.
	return p
}

// StartStandby restarts the server, and starts a standby that has its data as of then, until the test ends.
func (p *Postgres) StartStandby(t testing.TB) *Postgres {
	t.Helper()
	standby := &Postgres{Address: FreeAddress(t), data: p.data + "-standby"}
	p.Stop(syscall.SIGINT)
	Must(t, exec.Command("cp", "-a", p.data, standby.data).Run())
	p.Start()
	Must(t, os.WriteFile(filepath.Join(standby.data, "standby.signal"), nil, 0o644)) //nolint:gosec // The server may be another user's.
	_, port, _ := net.SplitHostPort(standby.Address)
	standby.Process = NewProcess(t, p.path, append(slices.Clone(p.Args), "-D", standby.data, "-p", port)...)
	standby.user = p.user
	standby.Process.Start()
	t.Cleanup(standby.Crash)
	standby.AwaitLog("ready to accept read-only connections")
	return standby
}

// Start waits until it takes connections.
func (p *Postgres) Start() {
	p.t.Helper()
	p.Process.Start()
	p.AwaitLog("ready to accept connections")
}

// Crash stops it at once, so that its next start has to recover from its journal.
func (p *Postgres) Crash() { p.Stop(syscall.SIGQUIT) }

// Freeze stops the server and each of its processes with SIGSTOP, so that connections stay open and
// nothing answers. It returns the way to let them go on, which the end of the test also does.
func (p *Postgres) Freeze(t testing.TB) (thaw func()) {
	t.Helper()
	conn := Connect(t, p.url())
	p.Signal(syscall.SIGSTOP) // First, so that it starts no more.
	var pids []int
	thaw = sync.OnceFunc(func() {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGCONT) // It may have been ending.
		}
		p.Signal(syscall.SIGCONT)
	})
	t.Cleanup(thaw)
	Must(t, conn.QueryRow(t.Context(), `SELECT array_agg(pid) FROM pg_stat_activity`).Scan(&pids))
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGSTOP)
	}
	return thaw
}

func (p *Postgres) url() string {
	return fmt.Sprintf("postgres://frametide:%s@%s/postgres", Password, p.Address)
}

// NewSchema returns a URL that leads to an empty one. It costs far less than a database.
func (p *Postgres) NewSchema(t testing.TB) string {
	t.Helper()
	name := fmt.Sprint("test", p.schemas.Add(1))
	url := p.url() + "?search_path=" + name
	_, err := Connect(t, url).Exec(t.Context(), "CREATE SCHEMA "+name)
	Must(t, err)
	return url
}

// Connect returns a connection that ends with the test.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) }) // The server may have gone.
	return conn
}
