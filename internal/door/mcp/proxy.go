// Package mcp is the door for MCP. A [Proxy] stands between a client and a
// server: no tool call reaches the server without the gate's verdict, no result
// or tool definition reaches the client before the gate has read it, and all
// else is forwarded byte for byte. What cannot be read or checked is not
// forwarded. [Tools] is a server of Belay's own.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
)

const (
	maxMessage = action.MaxPayload
	// maxOpen bounds the requests that await an answer. Past it the oldest is forgotten.
	maxOpen = 4096
	// patience is how long the daemon may take over anything but a held call.
	patience = 20 * time.Second
)

var errOversize = fmt.Errorf("it is over the limit of %d MiB", maxMessage>>20)

// A Proxy guards one server. Set its exported fields, then call one of
// [Proxy.Command], [Proxy.Remote] and [Proxy.Handler].
type Proxy struct {
	Daemon *remote.Client
	// Caller is who makes the calls, unless the proxy runs inside a guarded host.
	Caller action.Caller
	// Server is the name under which the server's tools are judged and pinned.
	Server string
	// Hold is how long a call may wait for a person.
	Hold time.Duration
	// Log takes what is meant for the person. It must be safe for concurrent use.
	Log io.Writer

	started  time.Time
	patience time.Duration
	// notify, if set, sends the client a notification.
	notify func([]byte)
	// present ends, by leave, when a client on stdio has left.
	present context.Context
	leave   context.CancelFunc

	mu     sync.Mutex
	serial int
	open   map[requestKey]*request
	tools  map[string]tool
	// rounds holds the calls whose server has asked the client for more input.
	rounds map[round]*request
}

func (p *Proxy) start() {
	p.started, p.open, p.tools, p.rounds = time.Now(), map[requestKey]*request{}, map[string]tool{}, map[round]*request{}
	p.present, p.leave = context.WithCancel(context.Background())
	if p.patience == 0 {
		p.patience = patience
	}
}

func (p *Proxy) say(format string, args ...any) {
	fmt.Fprintln(p.Log, "belay:", action.Printable(fmt.Sprintf(format, args...)))
}

// A requestKey tells a request from all others. Ids are unique only within a
// scope: one client's session.
type requestKey struct{ scope, id string }

// A request is a client's request that has not been answered.
type request struct {
	*message
	key    requestKey
	serial int
	// ctx ends when the request is answered or cancelled.
	ctx    context.Context
	cancel context.CancelFunc
	// sent reports that the server may have it. The proxy's lock guards it.
	sent bool
	// call and relayed are set for a tool call once it has been judged.
	call    action.Call
	relayed gate.Relayed
}

// fromClient takes note of a message. For a request it returns what to pass to
// [Proxy.admit]; any other message is forwarded as it is.
func (p *Proxy) fromClient(ctx context.Context, scope string, m *message) (*request, error) {
	if m.method == methodCancelled {
		p.mu.Lock()
		r := p.open[requestKey{scope, idKey(m.params.get("requestId"))}]
		p.mu.Unlock()
		if r != nil {
			p.abandon(r)
		}
	}
	if !m.isRequest() {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &request{message: m, key: requestKey{scope, idKey(m.id)}, serial: p.serial}
	if p.open[r.key] != nil {
		// The answer to one would be screened as the answer to the other.
		return nil, errors.New("its id is that of a request that has not been answered")
	}
	p.serial++
	r.ctx, r.cancel = context.WithCancel(ctx)
	makeRoom(p.open)
	p.open[r.key] = r
	return r, nil
}

func makeRoom[K comparable](requests map[K]*request) {
	if len(requests) < maxOpen {
		return
	}
	var oldest K
	for key, r := range requests {
		if requests[oldest] == nil || r.serial < requests[oldest].serial {
			oldest = key
		}
	}
	requests[oldest].cancel()
	delete(requests, oldest)
}

// admit reports whether to forward a request, and if not returns the answer to
// it, which is nil if it was cancelled. It blocks while a call is held.
func (p *Proxy) admit(r *request) (answer []byte, forward bool) {
	var objection string
	if r.method == methodCall {
		objection = p.judge(r)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	cancelled := p.open[r.key] != r
	if r.sent = objection == "" && !cancelled; r.sent || cancelled {
		return nil, r.sent
	}
	delete(p.open, r.key)
	r.cancel()
	return refusal(r.message, objection), false
}

// abandon forgets a request, so that it is not forwarded if it has not been, and
// no later answer to it is. It reports whether the request was still open.
func (p *Proxy) abandon(r *request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := p.open[r.key] == r
	if open {
		delete(p.open, r.key)
		r.cancel()
	}
	if open && r.sent {
		go p.interrupted(r)
	}
	return open
}

// awaitAnswers gives the server some time to answer what a client asked before
// it left, as one that is a shell pipeline still reads.
func (p *Proxy) awaitAnswers(ctx context.Context) {
	p.mu.Lock()
	open := slices.Collect(maps.Values(p.open))
	p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	for _, r := range open {
		if r.method == methodListen {
			continue
		}
		select {
		case <-r.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// answered returns the request that a response ends, or nil.
func (p *Proxy) answered(scope string, m *message) *request {
	key := requestKey{scope, idKey(m.id)}
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.open[key]
	if r == nil || !r.sent {
		return nil
	}
	delete(p.open, key)
	return r
}

// fromServer returns what the client gets of a server's message, which may be
// nothing. It blocks while the daemon reads the message.
func (p *Proxy) fromServer(scope string, m *message, unread error) []byte {
	if unread == nil && (m.method != "" || m.id == nil && m.failed()) {
		return m.raw
	}
	var r *request
	if m.id != nil && m.method == "" {
		r = p.answered(scope, m)
	}
	if r == nil {
		// Lenient clients match ids that differ, such as 1 and "1".
		if unread != nil {
			p.say("%s sent something that is not a message (%v): %s", p.Server, unread, action.Clip(string(m.raw), 200))
		}
		return nil
	}
	defer r.cancel()
	if unread != nil {
		p.interrupted(r)
		return withhold(r, unread)
	}
	screened, err := p.screen(r, m)
	if err != nil {
		return withhold(r, err)
	}
	return screened
}

func withhold(r *request, cause error) []byte {
	return refusal(r.message, "Belay withholds the server's answer, as it cannot be checked: "+cause.Error()+". What was asked for may have been done.")
}

func (p *Proxy) screen(r *request, m *message) ([]byte, error) {
	switch {
	case slices.Contains(resultMethods, r.method):
		return p.report(r, m)
	case r.method == methodList:
		return p.pinTools(m)
	case r.method == methodInitialize, r.method == methodDiscover:
		return p.checkInstructions(m)
	}
	return m.raw, nil
}

// resultMethods are those whose answers a model reads as it does a tool's result.
var resultMethods = []string{methodCall, methodRead, methodPrompt, methodTask, methodTaskResult}

// isResult reports whether a message on stdio is such an answer.
func (p *Proxy) isResult(m *message) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.open[requestKey{id: idKey(m.id)}]
	return m.method == "" && r != nil && slices.Contains(resultMethods, r.method)
}

// ask calls the daemon, and gives up on one that is silent for too long.
func ask[In, Out any](ctx context.Context, daemon *remote.Client, limit time.Duration, route remote.Route[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := route.Call(ctx, daemon, in)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the daemon does not answer")
	}
	return out, err
}
