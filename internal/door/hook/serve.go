package hook

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/wire"
)

const (
	// heartbeat is how often a hook is told that its call is still held.
	heartbeat = 2 * time.Second
	// acceptPause keeps a lack of descriptors from becoming a busy loop.
	acceptPause = 20 * time.Millisecond
)

// Serve answers hooks until the listener is closed, and then waits for the
// answers under way. Held calls are denied when ctx ends.
func (d *Door) Serve(ctx context.Context, listener net.Listener) {
	var answering sync.WaitGroup
	defer answering.Wait()
	d.dropOldMarks()
	for {
		switch conn, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			slog.Error("cannot accept a hook", "err", err)
			time.Sleep(acceptPause)
		default:
			answering.Go(func() { d.serve(ctx, conn) })
		}
	}
}

func (d *Door) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	// A hook connects before it reads its event, so this costs the call nothing.
	var origin ancestry.Origin
	pid, unseen := process.Peer(conn)
	if unseen == nil {
		origin, unseen = d.Hosts.Origin(pid)
	}
	// A hook that stalls ends itself. Nothing else may hold up a shutdown.
	stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now().Add(heartbeat)) })
	r, err := readRequest(conn)
	stop()
	if errors.Is(err, io.EOF) {
		return
	}
	if err == nil && unseen != nil {
		err = fmt.Errorf("cannot tell who ran the hook: %w", unseen)
	}
	var output []byte
	if err == nil {
		r.Origin = origin
		r.Hold = func(held context.Context) (context.Context, context.CancelFunc) { return keepAlive(ctx, held, conn) }
		output, err = d.safeAnswer(context.WithoutCancel(ctx), r)
	}
	tag := wire.Output
	if err != nil {
		d.mark(r.Payload)
		tag, output = wire.Failure, []byte(err.Error())
	}
	_ = wire.WriteFrame(conn, tag, output) // a hook that has gone has refused
}

func (d *Door) safeAnswer(ctx context.Context, r Request) (output []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("the hook door failed", "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	return d.Answer(ctx, r)
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 16<<10) }}

func readRequest(conn net.Conn) (r Request, err error) {
	in := readers.Get().(*bufio.Reader)
	defer readers.Put(in)
	for in.Reset(conn); ; {
		tag, data, err := wire.ReadFrame(in)
		if err != nil {
			return r, err
		}
		switch tag {
		case wire.Args:
			r.Args = split(data)
		case wire.Env:
			r.Env = split(data)
		case wire.Payload, wire.Oversize:
			r.Payload, r.Oversize = data, tag == wire.Oversize
			return r, nil
		default:
			return r, errors.New("belay-hook and the daemon are of different releases; run `belay shutdown`")
		}
	}
}

func split(list []byte) []string {
	items := strings.Split(string(list), "\x00")
	return items[:len(items)-1]
}

// keepAlive tells the hook to keep waiting, until the returned context is
// cancelled. That context also ends with the daemon, or when the hook goes away,
// so that an approval is never spent on a call that nobody is waiting for.
func keepAlive(daemon, held context.Context, conn net.Conn) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(held)
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	var beats sync.WaitGroup
	beats.Go(func() {
		defer cancel()
		for wire.WriteFrame(conn, wire.Wait, nil) == nil {
			select {
			case <-time.After(heartbeat):
			case <-ctx.Done():
				return
			case <-daemon.Done():
				return
			}
		}
	})
	return ctx, func() {
		cancel()
		beats.Wait()
	}
}
