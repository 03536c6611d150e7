package frametidetest

import (
	"os/exec"
	"syscall"
)

// tieToTest makes cmd die with this process, and makes cancelling it kill its own children too.
func tieToTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
