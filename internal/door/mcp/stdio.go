package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	// grace is how long work under way gets to end by itself, once the client has left.
	grace = 2 * time.Second
	// kept is how much of each end of an oversize message is searched for its id.
	kept = 512
)

// A lineWriter sends messages, one to a line. It is safe for concurrent use.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

// send writes a message, unless that is nil. A peer that no longer reads has
// left or is leaving, which is noticed where its messages are read.
func (w *lineWriter) send(raw []byte) {
	if raw == nil {
		return
	}
	line := append(oneLine(raw), '\n')
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.out.Write(line)
}

// oneLine returns a copy of a message with spaces for the line breaks inside it.
// Some readers end a line at a lone carriage return, and would take what follows
// for a message of its own.
func oneLine(raw []byte) []byte {
	line := append(make([]byte, 0, len(raw)+1), raw...)
	inside := bytes.TrimSuffix(line, []byte("\r"))
	for _, end := range []byte("\r\n") {
		for rest := inside; ; {
			i := bytes.IndexByte(rest, end)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i:]
		}
	}
	return line
}

// readLine returns the next line without its line feed. Of a line over the limit
// it returns the two ends, with errOversize.
func readLine(in *bufio.Reader) (line []byte, err error) {
	var oversize error
	for {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); len(line) > maxMessage+1 || oversize != nil {
			line, oversize = append(line[:kept], line[len(line)-kept:]...), errOversize
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil || errors.Is(err, io.EOF) && len(line) > 0:
			return bytes.TrimSuffix(line, []byte("\n")), oversize
		default:
			return nil, err
		}
	}
}

// salvage returns the id and method of an oversize message, if they stand at one of its ends.
func salvage(raw []byte) *message {
	m, _ := parseMessage(raw[:kept])
	tail := raw[len(raw)-kept:]
	for i := len(tail) - 1; i >= 0 && m.id == nil; i-- {
		if tail[i] != ',' {
			continue
		}
		if last, err := parseObject(append([]byte("{"), tail[i+1:]...)); err == nil && last.get("id") != nil {
			m.id = last.get("id")
		}
	}
	return m
}

// readMessages calls take with each message of a stream, or with why it cannot be read.
func readMessages(stream io.Reader, parse func([]byte) (*message, error), take func(*message, error)) {
	for in := bufio.NewReaderSize(stream, 64<<10); ; {
		switch line, err := readLine(in); {
		case errors.Is(err, errOversize):
			take(salvage(line), err)
		case err != nil:
			return
		case len(bytes.TrimSpace(line)) > 0:
			take(parse(line))
		}
	}
}

// serveClient hands forward each message that may go to the server, with its
// request if it is one. It returns when the client has left.
func (p *Proxy) serveClient(ctx context.Context, in io.Reader, client *lineWriter, forward func(*message, *request)) {
	p.notify = client.send
	var calls sync.WaitGroup
	admit := func(r *request) {
		if answer, ok := p.admit(r); ok {
			forward(r.message, r)
		} else {
			client.send(answer)
		}
	}
	readMessages(in, parseClient, func(m *message, err error) {
		var r *request
		if err == nil {
			r, err = p.fromClient(ctx, "", m)
		}
		switch {
		case err != nil:
			client.send(unreadable(m, err))
		case r == nil:
			forward(m, nil)
		case m.method == methodCall:
			calls.Go(func() { admit(r) })
		default:
			admit(r)
		}
	})
	// An approval is not spent on a call that nobody waits for.
	p.leave()
	calls.Wait()
}

// Command starts a server and stands between it and the client on in and out,
// until either ends or ctx does. The error may be the server's [exec.ExitError].
func (p *Proxy) Command(ctx context.Context, in io.Reader, out io.Writer, args []string) error {
	p.start()
	running, end := context.WithCancel(ctx)
	defer end()
	cmd := exec.CommandContext(running, args[0], args[1:]...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = p.Caller.Dir, p.Log, grace
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, written, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	cmd.Stdout = written
	err = cmd.Start()
	if written.Close(); err != nil {
		return fmt.Errorf("cannot start the server: %w", err)
	}

	client, server := &lineWriter{out: out}, &lineWriter{out: stdin}
	go func() {
		p.serveClient(running, in, client, func(m *message, _ *request) { server.send(m.raw) })
		stdin.Close()
		p.awaitAnswers(running)
		time.AfterFunc(grace, end)
	}()
	var answers sync.WaitGroup
	answers.Go(func() {
		readMessages(stdout, parseMessage, func(m *message, err error) {
			if deliver := func() { client.send(p.fromServer("", m, err)) }; p.isResult(m) {
				answers.Go(deliver) // other traffic does not wait for the daemon
			} else {
				deliver()
			}
		})
	})
	err = cmd.Wait()
	// A child of the server may keep the pipe open.
	defer time.AfterFunc(grace, func() { stdout.Close() }).Stop()
	if answers.Wait(); running.Err() != nil {
		return nil
	}
	return err
}
