package wire

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// inherited lists the variables that the daemon keeps. The rest of a host's
// environment, with its keys and tokens, stays behind.
var inherited = []string{
	"HOME", "USER", "TMPDIR", "BELAY_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
	"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY",
	"PGPASSWORD", "PGPASSFILE",
}

// confined returns why this process may not write to the state, if it may not.
func confined(p Places) error {
	file, err := os.OpenFile(p.PIDFile(), os.O_WRONLY, 0)
	if err == nil {
		file.Close()
	} else if errors.Is(err, os.ErrPermission) {
		return err
	}
	return nil
}

// awaitSupervisor waits for `belay run` to start the daemon, which would inherit
// this process's confinement.
func awaitSupervisor(running func() bool, refused error) error {
	for start := time.Now(); !running(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 5*time.Second {
			return refused
		}
	}
	return nil
}

// Lock keeps anyone else from starting a daemon, until the result is closed.
func Lock(p Places) (io.Closer, error) {
	if err := p.Prepare(); err != nil {
		return nil, err
	}
	dir, err := os.Open(p.State)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(os.NewSyscallError("flock", err), dir.Close())
	}
	return dir, nil
}

// Start starts the daemon in the background unless running reports that one
// is there. It returns once the daemon listens, or with its reason for not
// starting. The daemon is the belay program that [Beside] finds.
func Start(p Places, getenv func(string) string, running func() bool) error {
	if err := confined(p); err != nil {
		return awaitSupervisor(running, err)
	}
	// Of many hooks that find no daemon, one starts it and the others wait.
	lock, err := Lock(p)
	if err != nil {
		return err
	}
	defer lock.Close()
	if running() {
		return nil
	}
	program, err := Beside("belay", getenv("PATH"))
	if err != nil {
		return err
	}
	env := []string{"PATH=" + DaemonPath(getenv)}
	for _, name := range inherited {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return spawn(program, env)
}

// spawn runs the daemon in a session of its own. The daemon lets go of its
// standard error when it is ready, so whatever arrives there is a failure.
func spawn(program string, env []string) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	// A host waits for its pipes to close, so the daemon must inherit none.
	for fd := 3; fd < 256; fd++ {
		syscall.CloseOnExec(fd)
	}
	daemon, err := os.StartProcess(program, []string{program, "serve", "--background"}, &os.ProcAttr{
		Dir: "/", Env: env, Files: []*os.File{null, null, w}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	w.Close()
	if err != nil {
		return err
	}
	go func() { _, _ = daemon.Wait() }()
	said, err := io.ReadAll(io.LimitReader(r, 4<<10))
	if n := len(said); n > 0 {
		const prefix = "belay: "
		if n > len(prefix) && string(said[:len(prefix)]) == prefix {
			said = said[len(prefix):]
		}
		return errors.New(string(said[:len(said)-1]))
	}
	return err
}

// Beside returns the path of the named program: beside this one if it is
// there, or else in one of the absolute directories of path.
func Beside(name, path string) (string, error) {
	if self, err := os.Executable(); err == nil {
		end := len(self) - 1
		for end > 0 && self[end] != '/' {
			end--
		}
		path = self[:end] + ":" + path
	}
	for _, dir := range absoluteDirs(path) {
		if info, err := os.Stat(dir + "/" + name); err == nil && !info.IsDir() {
			return dir + "/" + name, nil
		}
	}
	return "", errors.New(name + " is neither beside this program nor on PATH; install belay and belay-hook in one directory")
}
