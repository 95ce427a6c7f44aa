// Package api is the door that serves the routes of package remote. It finds out
// who is calling, holds them to what they may do, and leaves the rest to the gate.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/process"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Door serves the API.
type Door struct {
	Gate  *gate.Gate
	Hosts *ancestry.Hosts
	// Daemon describes the daemon, and Shutdown begins to end it.
	Daemon   func() remote.DaemonInfo
	Shutdown func()
}

type connKey struct{}

// LocalServer returns a server for the user's own unix socket.
func (d *Door) LocalServer() *http.Server {
	mux := http.NewServeMux()
	d.routes(&router{mux: mux, door: d})
	return &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
}

// A principal is who makes a request.
type principal struct {
	// agent is set unless it is the owner.
	agent *action.Caller
}

func (d *Door) identify(r *http.Request) (principal, error) {
	pid, err := process.Peer(r.Context().Value(connKey{}).(net.Conn))
	if err != nil {
		return principal{}, err
	}
	host, inside, err := d.Hosts.Inside(pid)
	if inside {
		return principal{agent: &host.Caller}, nil
	}
	return principal{}, err
}

// admit returns who makes the request, if they may.
func (d *Door) admit(r *http.Request, access remote.Access) (principal, error) {
	p, err := d.identify(r)
	if err != nil {
		return p, forbidden("Belay cannot tell whose process this is: " + err.Error())
	}
	if access == remote.Owner && p.agent != nil {
		verdict := d.Gate.Catch(*p.agent, strings.ReplaceAll(strings.TrimPrefix(r.URL.Path, "/v1/"), "/", " "), action.Finding{
			Rule: gate.RuleOwner, Answer: action.Deny, Op: action.Owner,
			Loss:  "this command is the owner's, and it comes from inside a guarded agent",
			Safer: "ask the person to run it in a terminal of their own",
		})
		return p, forbidden(strings.TrimPrefix(verdict.Explain(), "Belay refuses: "))
	}
	return p, nil
}

func forbidden(message string) error {
	return &remote.Error{Status: http.StatusForbidden, Message: message}
}

type router struct {
	mux  *http.ServeMux
	door *Door
}

// handle serves a route with fn.
func handle[In, Out any](r *router, route remote.Route[In, Out], fn func(context.Context, principal, In) (Out, error)) {
	r.mux.HandleFunc(route.Method+" "+route.Path, func(w http.ResponseWriter, request *http.Request) {
		var (
			in  In
			out Out
		)
		p, err := r.door.admit(request, route.Access)
		if err == nil {
			err = decode(w, request, &in)
		}
		if err == nil {
			out, err = fn(request.Context(), p, in)
		}
		reply(w, out, err)
	})
}

// plain is handle for a route that is the same for all who may call it.
func plain[In, Out any](r *router, route remote.Route[In, Out], fn func(In) (Out, error)) {
	handle(r, route, func(_ context.Context, _ principal, in In) (Out, error) { return fn(in) })
}

func decode(w http.ResponseWriter, r *http.Request, in any) error {
	var body io.Reader = http.MaxBytesReader(w, r.Body, action.MaxPayload)
	if r.Method == http.MethodGet {
		fields := map[string]string{}
		for name, values := range r.URL.Query() {
			fields[name] = values[0]
		}
		text, _ := json.Marshal(fields) // strings always encode
		body = strings.NewReader(string(text))
	}
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(in)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &remote.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request is over the limit of %d MiB", action.MaxPayload>>20)}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return &remote.Error{Status: http.StatusBadRequest, Message: "the request cannot be read: " + err.Error()}
	}
	return nil
}

func reply(w http.ResponseWriter, out any, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		w.WriteHeader(statusOf(err))
		out = remote.Error{Message: err.Error()}
	}
	_ = json.NewEncoder(w).Encode(out) // a caller that has gone needs no reply
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		return refusal.Status
	}
	switch {
	case errors.Is(err, ledger.ErrBadID):
		return http.StatusBadRequest
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, gate.ErrRefused):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
