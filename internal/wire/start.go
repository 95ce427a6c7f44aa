package wire

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// inherited lists the variables that the daemon keeps. The rest of a host's
// environment, with its keys and tokens, stays behind.
var inherited = []string{
	"HOME", "USER", "TMPDIR", "BELAY_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
	"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY",
}

// systemPath comes first in the daemon's PATH, so that a project's own bin
// directory cannot supply its git.
const systemPath = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin"

// Start starts the daemon in the background unless running reports that one
// is there. It returns once the daemon listens, or with its reason for not
// starting. The daemon is the belay program that [Beside] finds.
func Start(p Places, getenv func(string) string, running func() bool) error {
	if err := p.Prepare(); err != nil {
		return err
	}
	// Of many hooks that find no daemon, one starts it and the others wait.
	dir, err := os.Open(p.State)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return os.NewSyscallError("flock", err)
	}
	if running() {
		return nil
	}
	program, err := Beside("belay", getenv("PATH"))
	if err != nil {
		return err
	}
	env := []string{"PATH=" + systemPath + ":" + getenv("PATH")}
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
	start := 0
	for i := 0; i <= len(path); i++ {
		if i < len(path) && path[i] != ':' {
			continue
		}
		file := path[start:i] + "/" + name
		if i > start && file[0] == '/' {
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				return file, nil
			}
		}
		start = i + 1
	}
	return "", errors.New(name + " is neither beside this program nor on PATH; install both programs with `go install ./cmd/...`")
}
