//go:build linux

package e2e

import (
	"database/sql"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/autoagent/autoagent"
	"github.com/autoagent/autoagent/internal/database"
	"github.com/autoagent/autoagent/internal/testenv"
)

// notifySocket receives a service's sd_notify messages in place of systemd.
type notifySocket struct {
	t    *testing.T
	conn net.PacketConn
}

func newNotifySocket(t *testing.T, h *cliFixture) notifySocket {
	path := filepath.Join(h.dir, "n")
	conn, err := net.ListenPacket("unixgram", path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	require.NoError(t, conn.SetReadDeadline(time.Now().Add(waitTimeout)))
	h.env = append(h.env, "NOTIFY_SOCKET="+path, "WATCHDOG_USEC=400000")
	return notifySocket{t, conn}
}

func (m notifySocket) readMessage() string {
	m.t.Helper()
	message := make([]byte, 4096)
	n, _, err := m.conn.ReadFrom(message)
	require.NoError(m.t, err)
	return string(message[:n])
}

func (m notifySocket) waitForMessage(substring string) {
	m.t.Helper()
	for !strings.Contains(m.readMessage(), substring) {
		continue
	}
}

// waitForMissedKeepalives returns after 20 consecutive messages (five watchdog periods) without WATCHDOG=1.
func (m notifySocket) waitForMissedKeepalives() {
	m.t.Helper()
	for missedCount := 0; missedCount < 20; missedCount++ {
		if strings.Contains(m.readMessage(), "WATCHDOG=1") {
			missedCount = 0
		}
	}
}

func TestSystemdReadinessAndWatchdogNotifications(t *testing.T) {
	t.Parallel()
	h := newCLIFixture(t)
	h.env = append(h.env, "AUTOAGENT_DATA_DIR=data", "AUTOAGENT_MINIMUM_REWARD_USD=100000")
	h.writeFile("agent.yaml", autoagent.ShippedConfig)
	systemd := newNotifySocket(t, h)
	s := h.start()

	require.True(t, strings.HasPrefix(systemd.readMessage(), "READY=1\nSTATUS="))
	require.EqualValues(t, "RUNNING", h.getStatus().State, "once it is ready, commands reach it")
	systemd.waitForMessage("WATCHDOG=1\nSTATUS=healthy")

	h.run("pause")
	s.waitForLine(logLine{Event: "state", State: "PAUSED"})
	for range 20 { // more messages than the socket can have buffered before the pause
		systemd.waitForMessage("WATCHDOG=1")
	}

	// A changed budget has to be published, so the next loop iteration blocks on the ledger's write lock.
	db, err := sql.Open("sqlite", "file:"+filepath.Join(h.dir, "data", database.FileName)+"?_pragma=busy_timeout(30000)&_txlock=immediate")
	require.NoError(t, err)
	lock, err := db.Begin()
	require.NoError(t, err)
	h.run("config", "set", "maxCostPerDayUsd", "7")
	systemd.waitForMissedKeepalives()
	require.NoError(t, lock.Rollback())
	require.NoError(t, db.Close())
	systemd.waitForMessage("WATCHDOG=1")

	s.sendSignal(syscall.SIGTERM)
	systemd.waitForMessage("STOPPING=1")
	<-s.done
	require.Zero(t, s.cmd.ProcessState.ExitCode())
}

func TestSystemdUnitPassesVerifyAndSecurityAnalysis(t *testing.T) {
	t.Parallel()
	analyze := testenv.RequireProgram(t, "systemd-analyze")
	text, err := os.ReadFile("../../deploy/systemd/autoagent.service")
	require.NoError(t, err)
	h := newCLIFixture(t)
	h.writeFile("autoagent.service", strings.Replace(string(text), "ExecStart=autoagent", "ExecStart="+testenv.BuildCommand(t), 1))
	unit := filepath.Join(h.dir, "autoagent.service")

	output, err := exec.Command(analyze, "verify", "--man=no", "--recursive-errors=no", unit).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.NotContains(t, string(output), "autoagent.service", "a misspelt setting is only a warning")
	output, err = exec.Command(analyze, "security", "--offline=true", "--threshold=35", unit).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
