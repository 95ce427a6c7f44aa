package relay

import (
	"errors"
	"io"
	"syscall"

	"github.com/belay-dev/belay/internal/wire"
)

// A file is a blocking descriptor. Package net would cost more to start than
// the whole exchange takes.
type file int

const none file = -1

// dial connects to the daemon, or returns none. Starting one then finds out why.
func dial(places wire.Places) file {
	if places.CheckSockets() != nil {
		return none
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return none
	}
	if syscall.Connect(fd, &syscall.SockaddrUnix{Name: places.HookSocket()}) != nil {
		_ = syscall.Close(fd)
		return none
	}
	return file(fd)
}

func (f file) Read(b []byte) (int, error) {
	for {
		n, err := syscall.Read(int(f), b)
		switch {
		case err != nil && f.retries(err):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (f file) Write(b []byte) (int, error) {
	for rest := b; len(rest) > 0; {
		n, err := syscall.Write(int(f), rest)
		if err != nil && !f.retries(err) {
			return len(b) - len(rest), err
		}
		rest = rest[max(n, 0):]
	}
	return len(b), nil
}

// retries reports whether an operation that failed should be tried again. A
// host may hand over a pipe in non-blocking mode.
func (f file) retries(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.EINTR || errno == syscall.EAGAIN && syscall.SetNonblock(int(f), false) == nil
}
