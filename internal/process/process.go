// Package process looks up processes on this machine, and ends trees of them.
package process

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

// An ID names one process for all time: a pid alone is used again.
type ID struct {
	PID int `json:"pid"`
	// Start is when the process began, in the kernel's own unit.
	Start int64 `json:"start"`
}

// A Process is a running process.
type Process struct {
	ID
	Parent int
	// Name is the short name of its program.
	Name string
}

// Alive reports whether the process still runs.
func (id ID) Alive() bool {
	p, err := Find(id.PID)
	return err == nil && p.ID == id
}

// errEnded is the error for a process that has ended but is not yet reaped.
var errEnded = errors.New("the process has ended")

// Peer returns the pid at the other end of a unix socket.
func Peer(conn net.Conn) (pid int, err error) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return 0, fmt.Errorf("a %T has no peer process", conn)
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	if failed := raw.Control(func(fd uintptr) { pid, err = peer(int(fd)) }); failed != nil {
		return 0, failed
	}
	return pid, err
}
