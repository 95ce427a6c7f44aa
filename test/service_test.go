//go:build linux

package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/testenv"
)

func TestServiceIsInstalledAndRemoved(t *testing.T) {
	w := newWorld(t)
	testenv.Write(t, w.home, map[string]string{"bin/systemctl": "#!/bin/sh\necho \"$*\" >>~/asked\n! cat ~/fault\n"})
	if err := os.Chmod(filepath.Join(w.home, "bin/systemctl"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.env = append(w.env, "PATH="+w.home+"/bin:/usr/bin:/bin")
	unit := filepath.Join(w.home, ".config/systemd/user/belay.service")

	w.contains(w.belay("service", "install"), unit)
	w.contains(w.belay("service", "remove"), "Removed")
	w.contains(w.belay("service", "remove"), "No service")
	asked, _ := os.ReadFile(filepath.Join(w.home, "asked"))
	if want := "--user daemon-reload\n--user enable belay.service\n--user restart belay.service\n--user disable --now belay.service\n"; string(asked) != want {
		t.Errorf("systemctl was asked:\n%s", asked)
	}

	testenv.Write(t, w.home, map[string]string{"fault": "Failed to connect to bus"})
	w.fails(1, "Failed to connect to bus", "service", "install")
}

func TestTheServiceTakesOverFromARunningDaemon(t *testing.T) {
	w := newWorld(t)
	// A supervisor starts a daemon the moment that it finds none.
	a, _ := w.supervisedHost()
	w.contains(a.proposes("ls").Stdout, "{}")
	service := w.launch("belay", "serve", "--replace").command()
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	w.await("the service answers", func() bool {
		return w.try("status").Status == 0 && query[remote.StatusReport](w, "status").Daemon.PID == service.Process.Pid
	})
	w.contains(a.proposes("ls").Stdout, "{}")

	testenv.Write(t, w.home, map[string]string{".config/belay/config.toml": "not toml"})
	w.fails(1, "config.toml", "serve", "--replace")
	w.contains(w.belay("stop"), "Ended: ")
	w.belay("shutdown")
	if err := service.Wait(); err != nil {
		t.Error(err)
	}
}
