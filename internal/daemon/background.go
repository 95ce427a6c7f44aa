package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/wire"
)

// maxLog is the size at which the error log starts again, in bytes.
const maxLog = 1 << 20

// Detach sends the log to its file, and returns what sends the rest of standard
// error after it. Whoever started the daemon in the background takes anything on
// that stream for a failure to start, and its end to mean that the daemon is ready.
func Detach(places wire.Places) (ready func() error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(places.LogFile()); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(places.LogFile(), flags, 0o600)
	if err != nil {
		file = os.Stdout // on a full disk there may be no room even for an empty file
	}
	log.SetOutput(file)
	return func() error { return unix.Dup2(int(file.Fd()), unix.Stderr) }
}

// endTime is how long a daemon gets to answer, and then to end, before it is killed.
const endTime = 3 * time.Second

// LastProcess returns the daemon that was started last, or the zero ID if that has ended.
func LastProcess(places wire.Places) (daemon process.ID) {
	text, _ := os.ReadFile(places.PIDFile())
	if json.Unmarshal(text, &daemon) != nil || !daemon.Alive() {
		return process.ID{}
	}
	return daemon
}

// End ends the daemon, by force if it does not answer, and returns once it has
// gone. It reports whether one was running.
func End(ctx context.Context, places wire.Places) (ran bool, err error) {
	daemon := LastProcess(places)
	asking, cancel := context.WithTimeout(ctx, endTime)
	defer cancel()
	info, err := remote.Shutdown.Call(asking, remote.Local(places, false), remote.None{})
	if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Status == http.StatusForbidden {
		return true, err
	}
	if p, findErr := process.Find(info.PID); findErr == nil {
		daemon = p.ID
	}
	if !daemon.Alive() {
		return err == nil, nil
	}
	if err == nil && waitGone(daemon) {
		return true, nil
	}
	// Every answer that it gave is already on disk, so killing it loses nothing.
	if err := syscall.Kill(daemon.PID, syscall.SIGKILL); err != nil || !waitGone(daemon) {
		return true, errors.Join(fmt.Errorf("the daemon, process %d, does not end", daemon.PID), err)
	}
	return true, nil
}

// Replace is [Run] after ending any other daemon. Hooks that come in between
// wait for this one, and do not start their own.
func Replace(ctx context.Context, places wire.Places, ready func() error) error {
	// A daemon that works is not ended for one that cannot start.
	if _, err := loadConfig(places); err != nil {
		return err
	}
	lock, err := wire.Lock(places)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := End(ctx, places); err != nil {
		return err
	}
	return Run(ctx, places, func() error { return errors.Join(lock.Close(), ready()) })
}

func waitGone(id process.ID) bool {
	for start := time.Now(); id.Alive(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > endTime {
			return false
		}
	}
	return true
}
