// Package api is the door that serves the routes of package remote. It finds out
// who is calling, holds them to what they may do, and leaves the rest to the gate.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/debt"
	"github.com/belay-dev/belay/internal/dispatch/autopilot"
	"github.com/belay-dev/belay/internal/dispatch/grid"
	"github.com/belay-dev/belay/internal/dispatch/schedule"
	"github.com/belay-dev/belay/internal/dispatch/task"
	"github.com/belay-dev/belay/internal/door/ancestry"
	"github.com/belay-dev/belay/internal/door/chat"
	"github.com/belay-dev/belay/internal/door/console"
	"github.com/belay-dev/belay/internal/door/jsonvalue"
	"github.com/belay-dev/belay/internal/door/models"
	"github.com/belay-dev/belay/internal/federation"
	"github.com/belay-dev/belay/internal/gate"
	"github.com/belay-dev/belay/internal/remote"
	"github.com/belay-dev/belay/internal/state/ledger"
	"github.com/belay-dev/belay/internal/state/store"
)

// A Door serves the API.
type Door struct {
	Gate  *gate.Gate
	Hosts *ancestry.Hosts
	// Models, if set, is served beside the API on the TCP port.
	Models *models.Door
	// Grid shows where work lies, and Node is this daemon among its peers.
	Grid *grid.Grid
	Node *federation.Node
	// Schedule runs jobs at their times, and Autopilot works through checklists.
	Schedule  *schedule.Schedule
	Autopilot *autopilot.Autopilot
	// Console is the web console, which has a port of its own.
	Console *console.Door
	// Tasks holds the work for the rooms.
	Tasks *task.Queue
	// Chat speaks to the chat services.
	Chat *chat.Door
	// Daemon describes the daemon, and Shutdown begins to end it.
	Daemon   func() remote.DaemonInfo
	Shutdown func()
	// Listen opens the TCP port, unless it is open.
	Listen func() remote.Port
	// Env is where the hosts' skills are looked for, and Debt how drift is measured.
	Env  action.Env
	Debt debt.Options
	// Caches are removed by every erasure.
	Caches gate.Caches

	verifier chore[ledger.Report]
	survey   survey

	// stopping is held for reading while a stop ends what it is to report on.
	stopping sync.RWMutex
}

// LocalServer returns a server for the user's own unix socket.
func (d *Door) LocalServer() *http.Server {
	return &http.Server{
		Handler:           d.router().mux,
		ReadHeaderTimeout: headerTime,
		ConnContext:       withLineage,
	}
}

func badRequest(message string) error {
	return &remote.Error{Status: http.StatusBadRequest, Message: message}
}

func forbidden(message string) error {
	return &remote.Error{Status: http.StatusForbidden, Message: message}
}

type router struct {
	mux        *http.ServeMux
	door       *Door
	operations []operation
}

func (d *Door) router() *router {
	r := &router{mux: http.NewServeMux(), door: d}
	d.routes(r)
	document := sync.OnceValues(func() (json.RawMessage, error) { return describe(r.operations) })
	plain(r, remote.OpenAPI, func(remote.None) (json.RawMessage, error) { return document() })
	return r
}

// handle serves a route with fn.
func handle[In, Out any](r *router, route remote.Route[In, Out], fn func(context.Context, principal, In) (Out, error)) {
	r.operations = append(r.operations, operation{route.Method, route.Path, route.Summary, route.Access, reflect.TypeFor[In](), reflect.TypeFor[Out]()})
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

// decode reads the whole request, as only then does the server notice a caller
// that goes away.
func decode(w http.ResponseWriter, r *http.Request, in any) error {
	var body bytes.Buffer
	body.Grow(int(min(max(r.ContentLength, 0), action.MaxPayload)) + bytes.MinRead)
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, action.MaxPayload))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &remote.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request is over the limit of %d MiB", action.MaxPayload>>20)}
	}
	text := body.Bytes()
	if r.Method == http.MethodGet {
		fields := map[string]string{}
		for name, values := range r.URL.Query() {
			fields[name] = values[0]
		}
		text, _ = json.Marshal(fields) // strings always encode
	}
	if err == nil && len(text) > 0 {
		// JavaScript can send half a surrogate pair.
		err = jsonv2.Unmarshal(text, in, jsonv2.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true), jsonvalue.Bounded(text))
	}
	if errors.Is(err, jsonvalue.ErrTooMany) {
		return &remote.Error{Status: http.StatusRequestEntityTooLarge, Message: jsonvalue.ErrTooMany.Error()}
	}
	if bad, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
		err = misfit(bad)
	}
	if err != nil {
		return badRequest("the request cannot be read: " + action.Clip(err.Error(), 300))
	}
	return nil
}

// maxError bounds an error that repeats what the caller sent, in bytes.
const maxError = 8 << 10

func reply(w http.ResponseWriter, out any, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		status := statusOf(err)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		w.WriteHeader(status)
		out = remote.Error{Message: action.Clip(err.Error(), maxError)}
	}
	_ = json.NewEncoder(w).Encode(out) // a caller that has gone needs no reply
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*remote.Error](err); ok {
		return refusal.Status
	}
	switch {
	case errors.Is(err, ledger.ErrBadID), errors.Is(err, store.ErrBadQuery):
		return http.StatusBadRequest
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, gate.ErrRefused), errors.As(err, new(*ledger.Fault)):
		return http.StatusConflict
	case store.Passing(err):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
