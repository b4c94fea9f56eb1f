package ledgertest

import (
	"database/sql"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"uuid"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent/internal/testenv"
)

// Server is a PostgreSQL server that a test has started. It listens only on a socket in its own directory.
type Server struct {
	binDir, dir string
	// shutdownPipe is the standard input of a shell that stops the server and removes its directory at EOF.
	shutdownPipe io.Closer
}

// StartPostgres starts a server that syncs its commits to disk, for one test alone.
func StartPostgres(t testing.TB) *Server {
	t.Helper()
	s, err := startServer(findPostgresBinaries(t), "on")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.shutdownPipe.Close()) })
	return s
}

var common struct {
	sync.Once
	server *Server
	err    error
}

// Postgres makes an empty database, and returns its URL. It is on the server at TEST_POSTGRES_URL,
// or else on one that lasts as long as this process.
func Postgres(t testing.TB) string {
	t.Helper()
	if server := os.Getenv("TEST_POSTGRES_URL"); server != "" {
		return newDatabase(t, server)
	}
	binDir := findPostgresBinaries(t)
	common.Do(func() { common.server, common.err = startServer(binDir, "off") })
	require.NoError(t, common.err)
	return newDatabase(t, common.server.URL())
}

// findPostgresBinaries finds the server's directory: on PATH, or where Debian keeps it.
func findPostgresBinaries(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		testenv.SkipMissingDependency(t, "PostgreSQL's initdb, such as from Debian's postgresql")
	}
	return filepath.Dir(found[len(found)-1])
}

func startServer(binDir, fsync string) (*Server, error) {
	// A socket's path must be short, which a test's own directory may not be.
	dir, err := newUnprivilegedCommand("mktemp", "-d", "/tmp/autoagent-pg.XXXXXX").Output()
	if err != nil {
		return nil, err
	}
	s := &Server{binDir: binDir, dir: strings.TrimSpace(string(dir))}
	janitor := newUnprivilegedCommand("sh", "-c", `trap '' INT HUP; read -r _; "$1/pg_ctl" -D "$2/data" -m immediate stop; rm -rf "$2"`, "janitor", binDir, s.dir)
	if s.shutdownPipe, err = janitor.StdinPipe(); err != nil {
		return nil, err
	}
	if err := janitor.Start(); err != nil {
		return nil, err
	}
	if err := s.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync"); err != nil {
		return nil, err
	}
	return s, s.run("pg_ctl", "-w", "-l", s.dir+"/log", "-o", "-h '' -c max_connections=300 -c fsync="+fsync+" -k "+s.dir, "start")
}

// newUnprivilegedCommand is a command that does not run as root, which PostgreSQL refuses.
func newUnprivilegedCommand(args ...string) *exec.Cmd {
	if os.Geteuid() == 0 {
		args = slices.Concat([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, args)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = "/"
	return cmd
}

func (s *Server) run(program string, args ...string) error {
	output, err := newUnprivilegedCommand(slices.Concat([]string{filepath.Join(s.binDir, program), "-D", s.dir + "/data"}, args)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// URL is that of the server's first database.
func (s *Server) URL() string { return "postgres://postgres@/postgres?host=" + s.dir }

// Crash stops the server without notifying its clients.
func (s *Server) Crash(t testing.TB) {
	t.Helper()
	require.NoError(t, s.run("pg_ctl", "-w", "-m", "immediate", "stop"))
}

// Freeze sends SIGSTOP to every process of the server. They continue when resume is called or the test ends.
func (s *Server) Freeze(t testing.TB) (resume func()) {
	t.Helper()
	pidFile, err := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
	require.NoError(t, err)
	postmasterID, _, _ := strings.Cut(string(pidFile), "\n")
	// The postmaster stops first, so that it forks no process after its children are listed. A child may have exited since.
	signalAll := func(signal string) {
		output, err := exec.Command("sh", "-c", `kill -$1 $2 && { kill -$1 $(cat /proc/$2/task/$2/children) || true; }`, "sh", signal, postmasterID).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	signalAll("STOP")
	resume = sync.OnceFunc(func() { signalAll("CONT") })
	t.Cleanup(resume)
	return resume
}

// Restart starts a server that has crashed, and waits until it has recovered.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	require.NoError(t, s.run("pg_ctl", "-w", "-l", s.dir+"/log", "restart"))
}

func newDatabase(t testing.TB, server string) string {
	t.Helper()
	address, err := url.Parse(server)
	require.NoError(t, err)
	admin, err := sql.Open("pgx", server)
	require.NoError(t, err)
	name := "test_" + strings.ReplaceAll(uuid.New().String(), "-", "")
	_, err = admin.Exec("CREATE DATABASE " + name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		require.NoError(t, err)
		require.NoError(t, admin.Close())
	})
	address.Path = "/" + name
	return address.String()
}
