// Package daemon wires the gate to its doors, and keeps them running. There is
// one daemon for each user, and it is the only writer of the state.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/config"
	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/pause"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/release"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/store"
	"github.com/belay-dev/belay/internal/wire"
)

const (
	// handover is how long a daemon waits for the one before it to let go of the state.
	handover = 3 * time.Second
	// drain is how long requests under way get to finish.
	drain = 2 * time.Second
	// patrol is how often the daemon looks whether its state has been removed.
	patrol = time.Minute
)

// Run serves until ctx ends or the owner shuts the daemon down. It calls ready
// once hooks are answered.
func Run(ctx context.Context, places wire.Places, ready func() error) (err error) {
	ctx, shutdown := context.WithCancel(ctx)
	defer shutdown()
	if err := places.Prepare(); err != nil {
		return err
	}
	programs := ownPrograms()
	describe := describer(places, append(programs, places.ConfigFile()))
	cfg, err := loadConfig(places)
	if err != nil {
		return err
	}
	meter := newMeter(places)
	g, err := openGate(places, cfg, programs, meter)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.Close()) }()
	hosts, err := ancestry.Open(places.State)
	if err != nil {
		return err
	}
	writePID(places)

	apiListener, err := listen(places.APISocket())
	if err != nil {
		return err
	}
	defer apiListener.Close()
	hookListener, err := listen(places.HookSocket())
	if err != nil {
		return err
	}
	defer hookListener.Close()
	p := assemble(ctx, places, cfg, g, hosts, meter)
	door, tcp := p.api, p.tcp
	door.Shutdown, door.Daemon = shutdown, func() remote.DaemonInfo { return describe(tcp.status()) }
	tcp.openIfNeeded()
	server := door.LocalServer()
	server.BaseContext = func(net.Listener) context.Context { return ctx }

	var doors sync.WaitGroup
	defer doors.Wait()
	p.start(ctx, &doors)
	doors.Go(func() { p.hook.Serve(ctx, hookListener) })
	doors.Go(func() {
		_ = server.Serve(apiListener) // it ends only by being closed, or with the socket
		shutdown()
	})
	if err = ready(); err == nil {
		waitUntilUseless(ctx, places.HookSocket(), hookListener, apiListener)
	}
	shutdown()
	hookListener.Close()
	grace, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	tcp.close(grace)
	finish(grace, server)
	return err
}

// ownPrograms returns the paths of belay and belay-hook, as far as they can be found.
func ownPrograms() (programs []string) {
	if self, err := os.Executable(); err == nil {
		programs = append(programs, self)
	}
	if hook, err := wire.Beside("belay-hook", os.Getenv("PATH")); err == nil {
		programs = append(programs, hook)
	}
	return programs
}

func openGate(places wire.Places, cfg *config.Config, programs []string, meter *meter) (*gate.Gate, error) {
	options := gate.Options{
		State: places.State, Config: cfg, Home: places.Home, Release: release.Version(), OnWork: meter.note, Caches: meter.caches(),
		Contract: filepath.Join(places.Config, config.ContractFile),
		Own:      action.Own{Dirs: []string{places.Config, places.Sockets()}, Programs: programs, PID: os.Getpid()},
	}
	if cfg.Notify {
		options.OnAsk = new(desktop).notify
	}
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		g, err := gate.Open(options)
		if !errors.Is(err, store.ErrLocked) || time.Since(start) > handover {
			return g, err
		}
		if conn, dialErr := net.Dial("unix", places.HookSocket()); dialErr == nil {
			conn.Close()
			return nil, fmt.Errorf("%w; `belay shutdown` ends it", err)
		}
	}
}

// listen replaces whatever socket a killed daemon left. Only the holder of the
// state's lock gets here.
func listen(path string) (*net.UnixListener, error) {
	_ = os.Remove(path) // if it stays, listening fails and says why
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// waitUntilUseless returns when ctx ends, or when nobody can reach the daemon
// any more because its socket was removed.
func waitUntilUseless(ctx context.Context, socket string, listeners ...*net.UnixListener) {
	ours, _ := os.Lstat(socket)
	for pause.For(ctx, patrol) {
		if now, err := os.Lstat(socket); err != nil || !os.SameFile(ours, now) {
			for _, listener := range listeners {
				listener.SetUnlinkOnClose(false) // the names may be another daemon's by now
			}
			return
		}
	}
}

// writePID lets `belay shutdown` end a daemon that no longer answers. Guarding
// goes on without it.
func writePID(places wire.Places) {
	if self, err := process.Find(os.Getpid()); err == nil {
		text, _ := json.Marshal(self.ID)
		_ = os.WriteFile(places.PIDFile(), text, 0o600)
	}
}

// describer returns a function that describes the daemon, which is stale once
// any of the files has changed.
func describer(places wire.Places, files []string) func(remote.Port) remote.DaemonInfo {
	stamp := func() (text string) {
		for _, file := range files {
			if info, err := os.Stat(file); err == nil {
				text += fmt.Sprint(file, info.ModTime(), info.Size())
			}
		}
		return text
	}
	started, first := time.Now(), stamp()
	return func(port remote.Port) remote.DaemonInfo {
		return remote.DaemonInfo{
			PID: os.Getpid(), Version: release.Version(), Started: started, Stale: stamp() != first,
			State: places.State, Socket: places.APISocket(), Port: port,
		}
	}
}
